"""A label that is nearly a known one is refused, with both shown."""

import numpy as np
import pytest

from gibbs_ref import GibbsClassifier, InputError

X = np.random.RandomState(0).standard_normal((24, 3))
NEAR = [("oak", "Oak"), ("rest", "rest."), ("red oak", "red_oak"), ("red oak", "redoak"), ("<=50K", "<=50K.")]
NEAR += [("class-1", "Class 1"), ("straße", "STRASSE"), ("oak", "'oak'"), ("oak", "oak\t")]
APART = [("-1", "1"), ("1.5", "15"), ("1-2", "12"), ("<=50K", ">50K"), ("C++", "C"), ("?", "-"), (-1, 1), (1.5, 15.0)]


def labels(*names):
    return np.resize(np.array(names), len(X))


def fitted(y, **settings):
    return GibbsClassifier(16, encoder="planes", beta=4, **settings).fit(X, y)


def refused(call, known, near):
    with pytest.raises(InputError, match="differ only in case, spaces or punctuation") as caught:
        call()
    return repr(known) in str(caught.value) and repr(near) in str(caught.value)


@pytest.mark.parametrize(("known", "near"), [*NEAR, ("Y", "y"), ("1", "1.")])
@pytest.mark.parametrize("positive", [False, True])
def test_later_data_is_refused(known, near, positive):
    classifier = fitted(labels(known, "elm"), positive=[known] if positive else None)
    for method in (classifier.partial_fit, classifier.score, classifier.forget):
        assert refused(lambda method=method: method(X, labels(near, "elm")), known, near)
    assert classifier.model_.train_samples == len(X)


@pytest.mark.parametrize(("known", "near"), NEAR)
@pytest.mark.parametrize("positive", [False, True])
def test_both_in_the_first_data_are_refused(known, near, positive):
    assert refused(lambda: fitted(labels(known, near, "elm"), positive=[known] if positive else None), known, near)


@pytest.mark.parametrize("pair", APART)
def test_other_numbers_and_signs_are_other_classes(pair, caplog):
    assert set(fitted(labels(*pair)).classes_) == set(pair) and not caplog.text


def test_short_codes_stay_classes_with_a_warning(caplog):
    assert fitted(labels("AA", "Aa", "aa")).classes_.tolist() == ["AA", "Aa", "aa"]
    assert "'Aa' and 'AA' differ only in case" in caplog.text


def test_spellings_on_the_same_side_of_positive_do_no_harm():
    classifier = fitted(labels("oak", "Oak", "elm", "Elm"), positive=["oak", "Oak"])
    assert classifier.partial_fit(X, labels("ELM", "oak")).model_.tallies.counts.tolist() == [24, 24]


def test_a_letter_that_was_learned_as_negative_stays_so(tmp_path):
    fitted(labels("A", "a", "b"), positive=["A"]).save(tmp_path / "model.npz")
    classifier = GibbsClassifier.load(tmp_path / "model.npz").partial_fit(X, labels("a"))
    assert classifier.model_.tallies.counts.tolist() == [40, 8]
