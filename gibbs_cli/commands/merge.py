from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..options import add_force
from ..output import DONE, report

HELP = "add up what models have learned: shards from `fit --like`, under the gibbs rule"


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("first", type=Path, metavar="MODEL", help="a file from `gibbs fit -o`")
    parser.add_argument("others", type=Path, nargs="+", metavar="MODEL", help="files from `gibbs fit --like`")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL", help="save the sum in this file")
    add_force(parser)


def run(options: Namespace) -> int:
    from gibbs_ref import load_model, merge, save_model

    from ..facts import warn_of_repeats
    from ..outputs import MODEL, check_output

    paths = [options.first, *options.others]
    check_output(options, options.output, MODEL, *paths)
    models = [load_model(path) for path in paths]
    merged = merge(*models, names=paths)
    warn_of_repeats(models, paths)
    save_model(merged, options.output)
    rows = {"samples": f"{merged.train_samples:,} learned, from {len(paths)} models", "saved": options.output}
    report(options, {"train_samples": merged.train_samples, "models": len(paths)}, rows)
    return DONE
