"""The experiments of arXiv 2505.10331, and verdicts on its claims. docs/paper.md describes them."""

from .experiments import FIGURES, Finding, reproduce
from .study import Study
from .theory import xi
from .verdicts import Claim

__all__ = ["FIGURES", "Claim", "Finding", "Study", "reproduce", "xi"]
