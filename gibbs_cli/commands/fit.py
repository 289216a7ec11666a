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
    add_engine(parser, boards=True)
    add_settings(parser)
    add_core(parser)


def run(options: Namespace) -> int:
    from gibbs_ref import Learner, save_model

    from ..choices import attached_board, check_output, chosen_data, chosen_model, open_engine
    from ..facts import fit_report

    check_output(options.output, options.data, options.test)
    data = chosen_data(options)
    with ExitStack() as stack:
        board = stack.enter_context(attached_board(options))
        model = chosen_model(options, data, board)
        engine = stack.enter_context(open_engine(options, model.settings, board))
        learner = Learner(model, engine, progress=ProgressBars())
        learner.learn(data.train)
        model = learner.model()
        if options.output:
            save_model(model, options.output)
        prediction = None if data.test is None else learner.decide(data.test)
    facts, rows = fit_report(model, data.test, prediction)
    report(options, facts, rows | {"saved": options.output})
    return DONE
