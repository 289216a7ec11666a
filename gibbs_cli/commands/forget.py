from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..options import add_data, add_force
from ..output import DONE, report
from ..progress import ProgressBars

HELP = "take the samples of DATA (its training part) out of a model that learned them by the gibbs rule"


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a file from `gibbs fit -o` or `gibbs merge`")
    add_data(parser, test=False)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL", help="save the rest in this file")
    add_force(parser)


def run(options: Namespace) -> int:
    from gibbs_ref import forget, load_model, save_model

    from ..outputs import MODEL, check_output
    from ..sources import labelled_data

    check_output(options, options.output, MODEL, options.model, options.data)
    model = load_model(options.model)
    samples = labelled_data(options, model).train
    rest = forget(model, samples, progress=ProgressBars())
    save_model(rest, options.output)
    rows = {"samples": f"{len(samples):,} forgotten, {rest.train_samples:,} left", "saved": options.output}
    report(options, {"train_samples": rest.train_samples, "forgotten_samples": len(samples)}, rows)
    return DONE
