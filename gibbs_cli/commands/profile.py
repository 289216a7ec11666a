from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..options import CHIP_ENGINES, add_core, add_data, add_engine, add_settings
from ..output import DONE, FAILED, report
from ..progress import ProgressBars

HELP = "draw the loss on DATA against β"


def add_options(parser: ArgumentParser) -> None:
    add_data(parser)
    parser.add_argument("-o", "--output", type=Path, metavar="PLOT", help="a .png, .svg, .pdf or .jpg file to draw in")
    add_engine(parser)
    add_settings(parser, beta=False)
    add_core(parser)


def run(options: Namespace) -> int:
    from dataclasses import replace
    from functools import partial

    from gibbs_ref import loss_profile
    from gibbs_ref.paper.chip import confirm, confirm_model
    from gibbs_ref.profile import model_parts

    from ..choices import check_output, chosen_data, chosen_model, open_engine
    from ..facts import warn_of_unknown_labels
    from ..paper.profile_facts import profile_report
    from ..plots import draw_profile, picture_format

    if options.output:
        picture_format(options.output)
    check_output(options.output, options.data, options.test)
    data = chosen_data(options)
    # Choosing β would evaluate the perceptrons a second time, and only the choice of an encoder needs it.
    auto_encoder = options.encoder == "auto" or (options.encoder is None and data.train.columns is not None)
    only_beta = not auto_encoder and options.rule != "margin" and options.preset != "conv"
    options.beta = 0 if only_beta and not (options.patch or options.grid or options.max_side) else "auto"
    model, progress = chosen_model(options, data), ProgressBars()
    profile, chip = loss_profile(model, data, progress=progress), None
    if options.engine in CHIP_ENGINES and (model.settings.margin_rule or model.settings.convolution):
        best = replace(model, settings=replace(model.settings, beta=profile.best_beta))
        with open_engine(options, best.settings) as engine:
            chip = confirm_model(best, engine, data, progress=progress)
    elif options.engine in CHIP_ENGINES:
        make_chip, parts = partial(open_engine, options), model_parts(model, data)
        chip = confirm(
            make_chip, model.settings, parts, profile.best_beta, encode=model.encoder.encode, progress=progress
        )
    if options.output:
        arithmetic = "floating point" if model.is_float else "bit-exact reference"
        title = f"{Path(options.data).name}, {model.settings.perceptrons} perceptrons ({arithmetic})"
        draw_profile(profile, profile.best_beta, title, options.output)
    warn_of_unknown_labels(model, data.test)
    facts, rows = profile_report(profile, chip)
    report(options, facts, rows | {"drawn": options.output})
    return FAILED if chip and chip.mismatches else DONE
