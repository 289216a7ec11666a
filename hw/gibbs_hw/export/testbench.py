"""NAME_tb.v: what the testbench goes through. It is short, because event-driven simulators are slow."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gibbs_ref import Convolution, Learner, Model, Settings
from gibbs_ref.front_ends.image.settings import FILTER_STEP
from gibbs_ref.spec import THRESHOLD_BITS

from ..frames import Opcode
from ..link import ACCESS_CYCLE_LIMIT
from ..registers import (
    ADDRESS_BITS,
    Acknowledge,
    Command,
    Error,
    Interrupt,
    Register,
    Status,
    constant_values,
    present,
    reset_settings,
    setting_values,
)
from ..spec import CoreSpec
from ..timing import longest_wait
from .ports import core_ports
from .script import Codes, Script
from .template import filled

_SAMPLES_A_CLASS = 2
_TABLE_ENTRIES = 6
# Enough to start a second word and a second group of lanes, and leave them partly empty.
_OVERHANG = 3
# Most commands sweep all the rows that are built in, whatever is in use. Past this many, only CONFIGURE is run.
_MOST_ROWS_TO_SWEEP = 2048


def testbench(core: CoreSpec, name: str, model: Model | None) -> str:
    script, settings = Script(core), _short_settings(core)
    _wake_up(script, model)
    _gibbs_rule(script, settings)
    _mailbox_and_interrupts(script)
    if core.margin_rule:
        _margin_rule(script, replace(settings, rule="margin", beta=1 / 4, margin=1 / 2))
    script.section("Nothing has gone wrong, and nothing more comes out.")
    script.expect(Register.ERRORS, 0)
    script.expect(Register.STATUS, 0)

    ports = core_ports()
    return filled(
        "testbench.v",
        name,
        signals="\n".join(
            f"  reg [{len(value) - 1}:0] {port} = 0;" if is_input else f"  wire [{len(value) - 1}:0] {port};"
            for port, value, is_input in ports
        ),
        connections=",\n".join(f"    .{port}({port})" for port, _, _ in ports),
        outputs=", ".join(port for port, _, is_input in ports if not is_input),
        constants="\n".join(
            [f"  localparam [{ADDRESS_BITS - 1}:0] {r.name} = 'h{r.address:02x};" for r in present(core)]
            + [f"  localparam [31:0] STATUS_{flag.name} = 'h{flag.value:02x};" for flag in Status]
        ),
        steps=script.steps,
        patience=longest_wait(core) + ACCESS_CYCLE_LIMIT,
        script="\n".join(f"    {line}".rstrip() for line in script.lines),
    )


def _short_settings(core: CoreSpec) -> Settings:
    common = {"classes": min(core.max_classes, 3), "seed": 0x5EED, "beta": 5.0}
    if core.convolutional:
        side = min(core.max_side, core.max_patch + _OVERHANG)
        grid = min(2, side + 1 - core.max_patch, math.isqrt(core.max_perceptrons // FILTER_STEP))
        shape = Convolution(height=side, width=side, patch=core.max_patch, grid=grid)
        sizes = {"features": side**2, "planes": 1, "perceptrons": FILTER_STEP * shape.cells, "convolution": shape}
    else:
        sizes = {
            "features": min(core.max_features, max(core.word_bits, 16) + _OVERHANG),
            "planes": min(core.max_planes, 2),
            "perceptrons": min(core.max_perceptrons, max(core.lanes, 8) + _OVERHANG),
        }
    return Settings(**common, **sizes)  # type: ignore[arg-type]


def _runs_every_command(core: CoreSpec) -> bool:
    return core.max_classes * core.max_rows <= _MOST_ROWS_TO_SWEEP


def _wake_up(script: Script, model: Model | None) -> None:
    if model:
        script.section("With no register written, the core predicts as its model does.")
        Learner(model, script.reference)
        script.predict(script.samples(2))
    else:
        script.section("With no register written, all the core's perceptrons vote.")
        script.reference.configure(reset_settings(script.core))
        script.votes(script.samples(1))
    script.section("Its identity, sizes and settings.")
    values = constant_values(script.core) | setting_values(script.core, script.reference.settings)
    for register, value in values.items():
        script.expect(register, value)
    script.section("It says that it was reset, until that is acknowledged.")
    script.wait_until_idle()
    script.expect(Register.STATUS, Status.RESET | (0 if model else Status.STALE))
    script.write(Register.ERRORS, Acknowledge.RESET)


def _gibbs_rule(script: Script, settings: Settings) -> None:
    script.section("SCRATCH holds a word, until the core is configured for smaller sizes.")
    for word in (0x5555_5555, 0xAAAA_AAAA):
        script.write(Register.SCRATCH, word)
        script.expect(Register.SCRATCH, word)
    script.configure(settings)
    script.expect(Register.SCRATCH, 0)
    if settings.convolution:
        script.reference.calibrate(images := script.samples(2))
        if _runs_every_command(script.core):
            _bisect(script, images)
        else:
            _write_thresholds(script, script.reference.read_thresholds())
    script.votes(script.samples(1))
    script.section("The gibbs rule, class by class, while the last class is still unseen.")
    for label in range(settings.classes - 1):
        samples = _SAMPLES_A_CLASS + 1 + label
        script.learn(script.samples(samples), np.full(samples, label))
    if _runs_every_command(script.core):
        script.reference.halve()
        script.run(Command.HALVE)
    script.predict(script.samples(3))
    _check_state(script)


def _write_thresholds(script: Script, thresholds: NDArray[np.int64]) -> None:
    script.reference.write_thresholds(thresholds)
    script.point_at(0)
    for threshold in thresholds:
        script.write(Register.THRESHOLD, threshold)


def _bisect(script: Script, images: Codes) -> None:
    script.section("The filters' thresholds, by bisection.")
    for _ in range(THRESHOLD_BITS):
        script.send(Opcode.SURVEY, images)
        script.run(Command.BISECT)
    script.expect_table(Register.THRESHOLD, 0, script.reference.read_thresholds())


def _check_state(script: Script) -> None:
    script.wait_until_idle()
    tallies, weights = script.reference.read_tallies(), script.reference.read_weights()
    label = int(np.flatnonzero(tallies.counts)[-1])
    script.expect_table(Register.COUNT, label, [tallies.counts[label]])
    script.expect_table(Register.TALLY, label, tallies.fires[label, :_TABLE_ENTRIES])
    script.expect_table(Register.WEIGHT, label, weights[label, :_TABLE_ENTRIES])


def _mailbox_and_interrupts(script: Script) -> None:
    script.section("The last class, through the registers. A result raises irq until it is taken.")
    script.wait_until_idle()
    script.use_mailbox(True)
    script.learn(script.samples(_SAMPLES_A_CLASS), np.full(_SAMPLES_A_CLASS, script.reference.settings.classes - 1))
    script.expect_irq(0)
    script.send(Opcode.PREDICT, codes := script.samples(1))
    script.expect_irq(1)
    script.expect_predictions(codes)
    script.expect_irq(0)
    script.section("An error raises irq until it is masked or cleared.")
    script.send_beats([Opcode.PREDICT])
    script.expect_irq(1)
    script.expect_refusal(Register.ID)
    script.expect(Register.ERRORS, Error.SHORT_FRAME | Error.REFUSED)
    for causes in (Interrupt.RESULT, Interrupt.ERROR):
        script.write(Register.INTERRUPTS, causes)
        script.expect_irq(int(causes == Interrupt.ERROR))
    script.write(Register.ERRORS, Error.SHORT_FRAME | Error.REFUSED)
    script.expect_irq(0)
    script.use_mailbox(False)


def _margin_rule(script: Script, settings: Settings) -> None:
    script.section("The margin rule: two passes.")
    thresholds = script.reference.read_thresholds() if settings.convolution else None
    script.configure(settings)
    if thresholds is not None:
        _write_thresholds(script, thresholds)
    classes = np.tile(np.arange(settings.classes), _SAMPLES_A_CLASS)
    codes = script.samples(len(classes))
    for again in (False, True):
        script.learn(codes, classes, again=again)
        if _runs_every_command(script.core):
            script.reference.snapshot()
            script.run(Command.SNAPSHOT)
    _check_state(script)
    if snapshots := script.reference.read_tallies().snapshots:
        script.section("The mean of their snapshots.")
        script.expect(Register.SNAPSHOTS, snapshots)
        script.reference.average()
        script.run(Command.AVERAGE)
    script.predict(codes[:3])
    script.wait_until_idle()
