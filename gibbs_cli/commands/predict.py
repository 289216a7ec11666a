import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..options import add_core, add_data, add_engine, add_force
from ..output import DONE, report
from ..progress import ProgressBars

HELP = "predict the samples of DATA (its test part, if it has one) with a saved model"


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a file from `gibbs fit -o`")
    add_data(parser, test=False)
    parser.add_argument("-o", "--output", type=Path, metavar="CSV", help="default: standard output")
    add_force(parser)
    add_engine(parser, boards=True)
    add_core(parser)


def run(options: Namespace) -> int:
    from gibbs_ref import Learner
    from gibbs_ref.files import write_text
    from gibbs_ref.learning.learner import accuracy

    from ..choices import attached_board, chosen_data, open_engine
    from ..facts import share, warn_of_unknown_labels
    from ..label_table import label_table
    from ..outputs import PREDICTIONS, check_output
    from ..saved import saved_model

    check_output(options, options.output, PREDICTIONS, options.model, options.data)
    model = saved_model(options, options.model)
    samples = chosen_data(options, model).held_out

    with attached_board(options) as board, open_engine(options, model.settings, board) as engine:
        prediction = Learner(model, engine, progress=ProgressBars()).decide(samples, scores=False)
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
