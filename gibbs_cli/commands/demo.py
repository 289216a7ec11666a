import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..options import add_core, add_limit, add_settings, add_waves
from ..output import DONE, FAILED, report
from ..progress import ProgressBars

HELP = "the whole product on 8 × 8 digits: learn by both rules in the simulated chip, check it, write the Verilog"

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
    from gibbs_ref import Schedule, loss_profile, save_model
    from gibbs_ref.compare import compare
    from gibbs_ref.files import check_writable
    from gibbs_ref.spec import FILTER_STEP
    from gibbs_sim import simulate
    from gibbs_sim.cocotb_run import find_python_library
    from gibbs_sim.waves import check_waves_path, write_waves

    from ..choices import chosen_core, chosen_data, chosen_model
    from ..facts import compare_report
    from ..plots import draw_profile

    model_file, plot = options.output / "digits.npz", options.output / "loss.png"
    data = chosen_data(options)
    # Where the gibbs rule comes first, these options are for the second run.
    for_the_margin_rule = {}
    convolutional = options.preset == "conv" or options.max_side
    if options.rule == "gibbs" or not (options.rule or convolutional):
        for_the_margin_rule = {"margin": options.margin, "epochs": options.epochs}
        options.margin, options.epochs = "auto", None
    model = chosen_model(options, data)
    core = chosen_core(options, model.settings)
    check_writable(model_file)
    find_python_library()  # before the long part, not after it
    if options.waves:
        check_waves_path(options.waves)

    _log.info("Learning the digits in the simulated chip, by the %s rule", model.settings.rule)
    with simulate(core) as chip:
        whole = compare(model, chip, data.train, data.held_out, progress=ProgressBars())

    other, other_rule = None, "gibbs" if model.settings.margin_rule else "margin"
    if core.margin_rule:
        _log.info("Learning them again on the same core, by the %s rule", other_rule)
        defaults = {"rule": other_rule, "beta": "auto", "margin": "auto", "epochs": None, "shift": 0}
        other_model = chosen_model(Namespace(**vars(options) | defaults | for_the_margin_rule), data)
        with simulate(core) as other_chip:
            other = compare(other_model, other_chip, data.train, data.held_out, progress=ProgressBars())

    _log.info("Running a part again through cocotb, with random stalls")
    shape = model.settings.convolution
    fewest = FILTER_STEP * shape.cells if shape else min(model.settings.perceptrons, _COCOTB_PERCEPTRONS)
    fewer = replace(model.settings, perceptrons=fewest)
    train, test = data.train.take(slice(_COCOTB_TRAIN)), data.held_out.take(slice(_COCOTB_TEST))
    with simulate(core, "cocotb") as slow_chip:
        small_model = replace(model, settings=fewer, schedule=Schedule(epochs=1)).blank()
        part = compare(small_model, slow_chip, train, test, progress=ProgressBars())

    files = [*export_core(core, options.output), model_file, plot]
    save_model(whole.model, model_file)
    title = f"digits, {model.settings.perceptrons} perceptrons (bit-exact reference)"
    draw_profile(loss_profile(model, data), model.settings.beta, title, plot)
    if options.waves:
        write_waves(core, whole.model, data.train, data.held_out, options.waves)
        files.append(options.waves)

    runs = [run for run in (whole, other, part) if run]
    together = replace(
        whole,
        compared=sum(run.compared for run in runs),
        mismatches=sum(run.mismatches for run in runs),
        first=next((run.first for run in runs if run.first), None),
    )
    facts, rows = compare_report(together, chip, data.held_out)
    if other:
        facts[f"{other_rule}_rule"], other_rows = compare_report(other, other_chip, data.held_out)
        rows["accuracy"] += f" by the {model.settings.rule} rule, {other_rows['accuracy']} by the {other_rule} rule"
        rows["cycles a sample"] += f"; by the {other_rule} rule, {other_rows['cycles a sample']}"
    facts |= {"cocotb_mismatches": part.mismatches, "files": list(map(str, files))}
    rows |= {
        "of those, in cocotb": f"{part.mismatches:,} in {part.compared:,}: "
        f"{fewer.perceptrons} perceptrons, {len(train)} samples learned, {len(test)} predicted",
        "written": ", ".join(facts["files"]),
    }
    report(options, facts, rows)
    return FAILED if together.mismatches else DONE
