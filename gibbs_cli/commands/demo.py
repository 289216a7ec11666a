import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..options import add_core, add_limit, add_settings, add_waves
from ..output import DONE, FAILED, report
from ..progress import ProgressBars

HELP = "the whole product on 8 × 8 digits: learn in the simulated chip, check it, write the Verilog and a plot"

# cocotb is about a hundred times slower than the fast harness, so it gets a part of the work.
_COCOTB_PERCEPTRONS, _COCOTB_TRAIN, _COCOTB_TEST = 64, 100, 30
_log = logging.getLogger(__name__)


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("gibbs-demo"), metavar="DIR", help="default: gibbs-demo"
    )
    add_waves(parser)
    add_limit(parser)
    add_settings(parser)
    add_core(parser)
    parser.set_defaults(data="digits", preset="small")


def run(options: Namespace) -> int:
    from dataclasses import replace

    from gibbs_hw.export import export_core
    from gibbs_ref import Tallies, loss_profile, save_model
    from gibbs_ref.compare import compare
    from gibbs_ref.files import check_writable
    from gibbs_sim import simulate
    from gibbs_sim.cocotb_run import find_python_library
    from gibbs_sim.waves import check_waves_path, write_waves

    from ..choices import chosen_core, chosen_data, chosen_model
    from ..facts import compare_report
    from ..plots import draw_profile

    model_file, plot = options.output / "digits.npz", options.output / "loss.png"
    data = chosen_data(options)
    model = chosen_model(options, data)
    core = chosen_core(options, model.settings)
    check_writable(model_file)
    find_python_library()  # before the long part, not after it
    if options.waves:
        check_waves_path(options.waves)

    _log.info("Learning the digits in the simulated chip")
    with simulate(core) as chip:
        whole = compare(model, chip, data.train, data.held_out, progress=ProgressBars())

    _log.info("Running a part again through cocotb, with random stalls")
    fewer = replace(model.settings, perceptrons=min(model.settings.perceptrons, _COCOTB_PERCEPTRONS))
    train, test = data.train.take(slice(_COCOTB_TRAIN)), data.held_out.take(slice(_COCOTB_TEST))
    with simulate(core, "cocotb") as slow_chip:
        small_model = replace(model, settings=fewer, tallies=Tallies.zeros(fewer))
        part = compare(small_model, slow_chip, train, test, progress=ProgressBars())

    files = [*export_core(core, options.output), model_file, plot]
    save_model(whole.model, model_file)
    title = f"digits, {model.settings.perceptrons} perceptrons (bit-exact reference)"
    draw_profile(loss_profile(model, data), model.settings.beta, title, plot)
    if options.waves:
        write_waves(core, whole.model, data.train, data.held_out, options.waves)
        files.append(options.waves)

    both = replace(
        whole,
        compared=whole.compared + part.compared,
        mismatches=whole.mismatches + part.mismatches,
        first=whole.first or part.first,
    )
    facts, rows = compare_report(both, chip, data.held_out)
    facts |= {"cocotb_mismatches": part.mismatches, "files": list(map(str, files))}
    rows |= {
        "of those, in cocotb": f"{part.mismatches:,} in {part.compared:,}: "
        f"{fewer.perceptrons} perceptrons, {len(train)} samples learned, {len(test)} predicted",
        "written": ", ".join(facts["files"]),
    }
    report(options, facts, rows)
    return FAILED if both.mismatches else DONE
