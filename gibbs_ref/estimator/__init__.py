"""The scikit-learn classifier. Importing scikit-learn takes a second, so nothing else in the package imports this."""

from .classifier import GibbsClassifier

__all__ = ["GibbsClassifier"]
