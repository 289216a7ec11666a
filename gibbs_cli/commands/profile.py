from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..options import CHIP_ENGINES, add_core, add_data, add_engine, add_force, add_settings
from ..output import DONE, FAILED, report
from ..progress import ProgressBars

HELP = "draw the loss on DATA against β"


def add_options(parser: ArgumentParser) -> None:
    add_data(parser)
    parser.add_argument("-o", "--output", type=Path, metavar="PLOT", help="a .png, .svg, .pdf or .jpg file to draw in")
    add_force(parser)
    add_engine(parser)
    add_settings(parser, beta=False)
    add_core(parser)


def run(options: Namespace) -> int:
    from gibbs_ref import loss_profile
    from gibbs_ref.paper.chip import confirm

    from ..choices import chosen_model, open_engine
    from ..facts import warn_of_unknown_labels
    from ..outputs import PICTURE, check_output
    from ..paper.profile_facts import profile_report
    from ..plots import draw_profile, picture_format
    from ..sources import chosen_data

    if options.output:
        picture_format(options.output)
    check_output(options, options.output, PICTURE, options.data, options.test)
    data = chosen_data(options)
    model, progress = chosen_model(options, data, to_keep=False), ProgressBars()
    profile, chip = loss_profile(model, data, progress=progress), None
    if options.engine in CHIP_ENGINES:
        with open_engine(options, model.settings) as engine:
            chip = confirm(model, engine, data, profile.best_beta, progress)
    if options.output:
        arithmetic = "floating point" if model.is_float else "bit-exact reference"
        title = f"{Path(options.data).name}, {model.settings.perceptrons} perceptrons ({arithmetic})"
        draw_profile(profile, profile.best_beta, title, options.output)
    warn_of_unknown_labels(model, data.test)
    facts, rows = profile_report(profile, chip)
    report(options, facts, rows | {"drawn": options.output})
    return FAILED if chip and chip.mismatches else DONE
