"""The scikit-learn classifiers. Importing scikit-learn takes a second, so nothing else here imports this."""

from .classifier import GibbsClassifier
from .signals import SignalClassifier

__all__ = ["GibbsClassifier", "SignalClassifier"]
