"""The experiments of arXiv 2505.10331, and verdicts on its claims. docs/paper.md describes them."""

from .claims.verdicts import Claim
from .experiments import FIGURES, Finding, reproduce
from .study import Study
from .theory import xi

__all__ = ["FIGURES", "Claim", "Finding", "Study", "reproduce", "xi"]
