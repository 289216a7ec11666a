"""Tell the user of `fit` when another rule would clearly do better."""

from argparse import Namespace

from gibbs_hw import Driver
from gibbs_ref import InputError, Model, Samples
from gibbs_ref.learning.advice import better_rule

from ..choices import check_chip_holds, model_options
from ..facts import Report

NO_ADVICE: Report = {"advice": None}, {}


def rule_advice(options: Namespace, model: Model, train: Samples, board: Driver | None) -> Report:
    """For a new model. There is none if the core in use could not follow it."""
    if (advice := better_rule(model, train, **model_options(options, board))) is None:
        return NO_ADVICE
    try:
        check_chip_holds(options, advice.settings, board)
    except InputError:
        return NO_ADVICE
    option, gain = f"--rule {advice.settings.rule}", advice.better_accuracy - advice.accuracy
    measure = "balanced accuracy" if model.settings.balanced else "accuracy"
    # β means something else under each rule.
    without = "--beta" if options.beta not in (None, "auto") else None
    text = (
        f"{option}{f', without {without},' if without else ''} would gain about {100 * gain:.1f} points of {measure} "
        f"({advice.better_accuracy:.3f} against {advice.accuracy:.3f} in cross-validation on the training data)"
    )
    facts = {"option": option, "without": without, "measure": measure, "gain": gain}
    return {"advice": facts}, {"advice": text}
