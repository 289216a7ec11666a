import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..options import DATA_HELP, add_core, add_engine, add_limit
from ..output import DONE, report
from ..progress import ProgressBars

HELP = "predict the samples of DATA (its test part, if it has one) with a saved model"


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a file from `gibbs fit -o`")
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    parser.add_argument("-o", "--output", type=Path, metavar="CSV", help="default: standard output")
    add_limit(parser)
    add_engine(parser, boards=True)
    add_core(parser)


def run(options: Namespace) -> int:
    from gibbs_ref import InputError, Learner, load_model
    from gibbs_ref.files import write_text
    from gibbs_ref.learner import accuracy

    from ..choices import attached_board, check_output, chosen_data, open_engine
    from ..facts import share, warn_of_unknown_labels
    from ..label_table import label_table

    check_output(options.output, options.model, options.data)
    model = load_model(options.model)
    samples = chosen_data(options).held_out
    if model.is_float:
        options.engine = options.engine or "float"
    # Both would be found later, but only after a simulator has been built.
    if model.is_float != (options.engine == "float"):
        raise InputError(f"{options.model} was learned {'with' if model.is_float else 'without'} --engine float")
    model.encode(samples.x[:1])

    with attached_board(options) as board, open_engine(options, model.settings, board) as engine:
        prediction = Learner(model, engine, progress=ProgressBars()).decide(samples)
    table = label_table(model.labels.of(prediction.classes).tolist())
    facts = {"samples": len(samples), "accuracy": accuracy(model, prediction, samples)}
    warn_of_unknown_labels(model, samples)
    if options.output:
        write_text(options.output, table)
    if options.output or options.json:
        rows = {"samples": f"{len(samples):,}", "accuracy": share(facts["accuracy"]), "saved": options.output}
        report(options, {key: value for key, value in facts.items() if value is not None}, rows)
    else:
        sys.stdout.buffer.write(table.encode())
    return DONE
