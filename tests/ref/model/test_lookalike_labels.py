"""A label that is nearly a known one is refused, with both shown."""

import numpy as np
import pytest

from gibbs_ref import GibbsClassifier, InputError
from gibbs_ref.labels import Labels

X = np.random.RandomState(0).standard_normal((24, 3))
NEAR = [("oak", "Oak"), ("rest", "rest."), ("red oak", "red_oak"), ("red oak", "redoak"), ("<=50K", "<=50K.")]
NEAR += [("class-1", "Class 1"), ("straße", "STRASSE"), ("oak", "'oak'"), ("oak", "oak\t"), ("no", "No")]
NEAR += [("oak", "\ufeffoak"), ("oak", "`oak`")]
APART = [("-1", "1"), ("1.5", "15"), ("1-2", "12"), ("<=50K", ">50K"), ("C++", "C"), ("?", "-"), (-1, 1), (1.5, 15.0)]
APART += [("BBB", "BBB-"), ("C", "C#"), ("tilt_-10", "tilt_10"), ("T=-5", "T=5"), ("1_12", "11_2"), ("-.5", ".5")]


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


def test_letters_stay_classes_with_a_warning_but_not_on_both_sides_of_positive(caplog):
    assert fitted(labels("A", "a")).classes_.tolist() == ["A", "a"]
    assert "'a' and 'A' differ only in case" in caplog.text
    assert refused(lambda: fitted(labels("y", "Y", "n"), positive=["y"]), "y", "Y")


def test_a_boolean_and_its_text_are_ambiguous():
    classifier = fitted(labels(True, False), positive=[True])
    assert refused(lambda: classifier.partial_fit(X, labels("True", "False")), "True", "True")


def test_spellings_on_the_same_side_of_positive_do_no_harm():
    classifier = fitted(labels("oak", "Oak", "elm", "Elm"), positive=["oak", "Oak"])
    assert classifier.partial_fit(X, labels("ELM", "oak")).model_.tallies.counts.tolist() == [24, 24]


def test_exact_labels_stay_apart_in_a_stored_model_too(tmp_path):
    assert len(fitted(labels("AA", "Aa", "aa"), exact_labels=True).classes_) == 3
    fitted(labels("CO", "Co", "Ni"), positive=["CO"], exact_labels=True).save(tmp_path / "model.npz")
    classifier = GibbsClassifier.load(tmp_path / "model.npz").partial_fit(X, labels("Co"))
    assert classifier.exact_labels and classifier.model_.tallies.counts.tolist() == [40, 8]


def test_an_older_model_still_takes_a_letter_that_it_may_have_learned():
    older = Labels((0, 1), ("A", "oak"))
    assert older.classes(np.array(["a", "A"])).tolist() == [0, 1]
    assert refused(lambda: older.classes(np.array(["Oak"])), "oak", "Oak")
