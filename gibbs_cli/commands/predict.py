import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from ..options import add_core, add_data, add_engine, add_force, add_model_or_blob
from ..output import DONE, report
from ..progress import ProgressBars

HELP = "predict the samples of DATA (its test part, if it has one) with a saved model or blob"


def add_options(parser: ArgumentParser) -> None:
    add_model_or_blob(parser)
    add_data(parser, test=False)
    parser.add_argument("-o", "--output", type=Path, metavar="CSV", help="default: standard output")
    parser.add_argument("--details", action="store_true", help="add columns: the confidence, and each class's score")
    add_force(parser)
    add_engine(parser, boards=True)
    add_core(parser)


def run(options: Namespace) -> int:
    from gibbs_ref import Learner
    from gibbs_ref.files import write_text
    from gibbs_ref.learning.learner import accuracy

    from ..blobs import blob_model, check_readings, chosen_blob
    from ..choices import attached_board, chosen_data, open_engine
    from ..facts import share, warn_of_unknown_labels
    from ..judging.details import details_of
    from ..label_table import details_table, label_table
    from ..outputs import PREDICTIONS, check_output
    from ..saved import saved_model

    check_output(options, options.output, PREDICTIONS, options.model, options.like, options.data)
    blob = chosen_blob(options)
    model = blob_model(options, blob) if blob else saved_model(options, options.model)
    samples = chosen_data(options, model).held_out
    if blob:
        check_readings(options, blob, samples)

    with attached_board(options) as board, open_engine(options, model.settings, board) as engine:
        prediction = Learner(model, engine, progress=ProgressBars()).decide(samples, scores=options.details)
    facts: dict[str, Any] = {"samples": len(samples), "accuracy": accuracy(model, prediction, samples)}
    if options.details:
        details = details_of(model, prediction)
        table = details_table(details, model.labels.names)
        if not options.output:
            facts |= {"labels": model.labels.names, "details": details._asdict()}
    else:
        table = label_table(model.labels.of(prediction.classes).tolist())
    warn_of_unknown_labels(model, samples)
    if options.output:
        write_text(options.output, table)
    if options.output or options.json:
        rows = {"samples": f"{len(samples):,}", "accuracy": share(facts["accuracy"]), "saved": options.output}
        report(options, {key: value for key, value in facts.items() if value is not None}, rows)
    else:
        sys.stdout.buffer.write(table.encode())
    return DONE
