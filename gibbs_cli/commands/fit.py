from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path

from ..options import add_core, add_data, add_engine, add_settings
from ..output import DONE, report
from ..progress import ProgressBars

HELP = "learn DATA, and score its test part"


def add_options(parser: ArgumentParser) -> None:
    add_data(parser)
    parser.add_argument("-o", "--output", type=Path, metavar="MODEL", help="save the model in this file")
    start = parser.add_mutually_exclusive_group()
    meaning = "take this model's settings, encoder, β and classes, so that the results can be merged"
    start.add_argument("--like", type=Path, metavar="MODEL", help=meaning)
    start.add_argument("--resume", type=Path, metavar="MODEL", help="go on from all that this model has learned")
    add_engine(parser, boards=True)
    add_settings(parser)
    add_core(parser)


def run(options: Namespace) -> int:
    from gibbs_ref import Learner

    from ..choices import attached_board, check_output, chosen_data, chosen_model, labelled_data, open_engine
    from ..facts import fit_report, warn_of_drift
    from ..saved import saved_while_testing, starting_model

    check_output(options.output, options.data, options.test, options.like)
    start = starting_model(options)
    data = labelled_data(options, start) if start else chosen_data(options)
    if start:
        warn_of_drift(start, data.train)
    with ExitStack() as saving:
        with attached_board(options) as board:
            model = start or chosen_model(options, data, board)
            model.encode(data.held_out.x[:1])  # test images of another shape should fail before the learning
            with open_engine(options, model.settings, board) as engine:
                learner = Learner(model, engine, progress=ProgressBars())
                learner.learn(data.train)
                model = learner.model()
                if options.output:
                    saving.enter_context(saved_while_testing(model, options.output, options.resume))
                prediction = None if data.test is None else learner.decide(data.test, scores=False)
        facts, rows = fit_report(model, data.test, prediction, len(data.train) if options.resume else None)
    report(options, facts, rows | {"saved": options.output})
    return DONE
