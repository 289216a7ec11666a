import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..options import add_engine, add_force, add_limit, positive_int
from ..output import DONE, FAILED, report
from ..progress import ProgressBars

HELP = "reproduce the paper: its figures, their numbers, and a report with a verdict on each claim"

_log = logging.getLogger(__name__)


def add_options(parser: ArgumentParser) -> None:
    figures = "2 to 8, merge, population, batches, members, pretraining or hardware (default: all)"
    parser.add_argument("figures", nargs="*", metavar="FIGURE", help=figures)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="the folder to write to")
    add_force(parser)
    parser.add_argument("--mnist", type=Path, metavar="DIR", help="MNIST's four IDX files, for figures 7 and 8")
    add_engine(parser)
    add_limit(parser)
    add = parser.add_argument_group("settings that the paper does not give").add_argument
    add("--perceptrons", type=positive_int, metavar="N", help="n, for Gaussian data (default: 4000)")
    add("--planes", type=positive_int, metavar="B", help="bits of each feature in the bit-exact model (default: 4)")
    add("--seed", type=int, help="the first seed (default: 0)")
    add("--seeds", type=positive_int, metavar="N", help="seeds to average over (default: 5)")


def run(options: Namespace) -> int:
    from gibbs_ref.paper import reproduce
    from gibbs_ref.paper.experiments import chosen_figures

    from ..outputs import PICTURE, check_output
    from ..paper.choices import chosen_study
    from ..paper.drawings import draw, picture_name
    from ..paper.report import MNIST_ADVICE, NUMBERS, NUMBERS_FILE, REPORT, REPORT_FILE, Run

    study = chosen_study(options, ProgressBars())
    figures = chosen_figures(study, options.figures)
    files = [options.output / name for name in (REPORT_FILE, NUMBERS_FILE, *map(picture_name, figures))]
    for path, kind in zip(files, [REPORT, NUMBERS, *[PICTURE] * len(figures)], strict=True):
        check_output(options, path, kind)
    lacks_mnist = study.mnist is None and not options.figures
    if lacks_mnist:
        _log.info(MNIST_ADVICE)

    findings = {}
    for number, figure in enumerate(figures, 1):
        _log.info("Figure %s (%d of %d)", figure, number, len(figures))
        findings[figure] = reproduce(figure, study)
        draw(figure, findings[figure], options.output)
    whole = Run(study, findings, lacks_mnist)
    whole.write(options.output)
    report(options, whole.facts() | {"files": list(map(str, files))}, whole.rows() | {"report": files[0]})
    return FAILED if whole.mismatches else DONE
