"""scikit-learn's own checks of an estimator. None is expected to fail."""

from sklearn.utils.estimator_checks import parametrize_with_checks

from gibbs_ref import GibbsClassifier


@parametrize_with_checks([GibbsClassifier(), GibbsClassifier(rule="margin")])
def test_the_classifier_passes(estimator, check):
    check(estimator)
