"""The things that a host may do to a core. Each starts with the core at rest, and may leave frames under way."""

from dataclasses import replace

import numpy as np

from gibbs_hw.frames import Opcode
from gibbs_hw.gateware.intake import SLOTS
from gibbs_hw.gateware.results import FRAMES
from gibbs_hw.registers import (
    WORD_MAX,
    Access,
    Command,
    Error,
    Interrupt,
    Register,
    Status,
    last_command,
    setting_values,
)
from gibbs_hw.timing import cycles_per_sample
from gibbs_ref import Convolution, InputError, spec
from gibbs_sim.benches.stimulus import between

from .draws import any_settings, any_tallies, random_beta, random_margin, random_thresholds, random_weights, scattered
from .expectation import MismatchError, require_equal
from .host import ALL_STROBES, BUS, LAST, Channel, framed
from .session import QUIET_CYCLES

_LONGEST_RUN = 60


def _commands(session):
    """Those that the expectation follows, whether they suit the settings or not."""
    skipped = [Command.CONFIGURE, Command.BISECT] if session.expected.surveying else [Command.CONFIGURE]
    return [command for command in Command if command <= last_command(session.core) and command not in skipped]


def _send_runs(session, runs):
    for _ in range(runs):
        if session.rng.random() < 0.2:
            session.host.put(Channel.SAMPLES, session.bad_frame())
        session.send(session.pick(session.traffic.opcodes), 1 + scattered(session.rng, _LONGEST_RUN))


def stream(session):
    """Runs of frames, with bad ones, commands and register accesses among them."""
    for _ in range(between(session.rng, 1, 4)):
        _send_runs(session, between(session.rng, 1, 3))
        for _ in range(between(session.rng, 0, 3)):
            session.host.wait(scattered(session.rng, 300))
            session.access_registers()
        while session.rng.random() < 0.25:
            session.command(session.pick(_commands(session)))


def check_everything(session):
    session.check_state()
    session.check_weights()
    session.accesses.check_all()


def configure(session):
    """Frames follow the command at once."""
    session.check_state()
    settings = any_settings(session.core, session.rng)
    for register, value in setting_values(session.core, settings).items():
        session.write(register, value)
    session.command(Command.CONFIGURE)
    session.take_settings(settings)
    if settings.convolution and session.rng.random() < 0.9:
        session.pick([calibrate, write_thresholds])(session)
    _send_runs(session, 2)


def configure_with_any_sizes(session):
    """Sizes of images that do not go together must change nothing."""
    session.check_state()
    core, rng = session.core, session.rng
    sides = {name: between(rng, 1, core.max_side) for name in ("height", "width")}
    sizes = sides | {"patch": between(rng, 1, core.max_patch), "grid": 1 + scattered(rng, spec.MAX_GRID - 1)}
    filters = between(rng, spec.FILTER_STEP, core.max_filters)
    filters -= filters % spec.FILTER_STEP if rng.random() < 0.8 else 0
    perceptrons = filters * sizes["grid"] ** 2
    try:
        shape = Convolution(**sizes)
        settings = replace(
            session.settings, convolution=shape, features=shape.height * shape.width, perceptrons=perceptrons
        )
        core.check_holds(settings)
    except InputError:
        settings = None
    values = setting_values(core, settings or session.settings)
    for register, value in (values | {Register[name.upper()]: size for name, size in sizes.items()}).items():
        session.write(register, filters if register == Register.FILTERS else value)
    session.command(Command.CONFIGURE)
    if settings:
        session.take_settings(settings)
        write_thresholds(session)
    else:
        session.expected.errors |= Error.UNSUITED
        # BETA was written with the rest.
        session.expected.set_beta(session.settings.beta, balanced=session.settings.balanced)
    _send_runs(session, 1)


def calibrate(session):
    session.settle()
    images, _ = session.traffic.samples(1 + scattered(session.rng, 12))
    session.chip.assume(session.settings)
    session.chip.calibrate(images)
    session.take_settings(session.settings)
    session.expected.errors = Error(0)
    session.expected.calibrate(images)


def write_thresholds(session):
    session.settle()
    thresholds = random_thresholds(session.settings, session.rng)
    session.chip.write_thresholds(thresholds)
    session.expected.write_thresholds(thresholds)


def set_beta(session):
    settings = replace(session.settings, beta=random_beta(session.rng, session.settings.rule))
    if session.rng.random() < 0.3:
        settings = replace(session.settings, balanced=not settings.balanced)
    # Weights that are being made with the old value must not count as new.
    if session.rng.random() < 0.5:
        session.command(Command.WEIGH)
        session.host.wait(QUIET_CYCLES + scattered(session.rng, session.patience // 4))
    if settings.balanced == session.settings.balanced:
        session.write(Register.BETA, settings.beta_code)
    else:
        session.write(Register.BALANCED, int(settings.balanced))
    session.expected.set_beta(settings.beta, balanced=settings.balanced)
    session.send(Opcode.PREDICT, 2)


def set_margin(session):
    margin = random_margin(session.rng)
    session.write(Register.MARGIN, replace(session.settings, margin=margin).margin_code)
    session.expected.set_margin(margin)


def _load(session, tallies):
    session.check_state()
    session.chip.write_tallies(tallies)
    session.expected.write_tallies(tallies)


def _make_room(session):
    """A full class would stop the learning in many later steps."""
    session.check_state()
    session.check_weights()
    if not session.settings.margin_rule:
        session.command(session.pick([Command.HALVE, Command.CLEAR]))


def write_tallies(session):
    _load(session, any_tallies(session.settings, session.rng))
    for _ in range(2):
        set_beta(session)
        session.check_weights()
    stream(session)
    _make_room(session)


def fill_a_class(session):
    """And go on learning past that."""
    tallies, room = any_tallies(session.settings, session.rng), between(session.rng, 0, 4)
    _load(session, replace(tallies, counts=np.maximum(tallies.counts, spec.TALLY_MAX - room)))
    for opcode in (Opcode.LEARN, Opcode.PREDICT, Opcode.LEARN):
        session.send(opcode, 1 + room * min(session.settings.classes, 5))
    session.check_at_rest()
    _make_room(session)


def write_weights(session):
    if session.settings.margin_rule:
        session.require_refused(Register.WEIGHT, 1)
        return
    weights = random_weights(session.settings, session.rng)
    session.chip.write_weights(weights)
    session.expected.write_weights(weights)
    session.send(Opcode.PREDICT, 4)


def use_the_cursor(session):
    """Read from any place, in use or not, and see where the cursor goes."""
    settings, rng = session.settings, session.rng
    state = session.expected.state()
    session.check_weights()
    tables = {Register.TALLY: state["fires"], Register.WEIGHT: session.expected.weights() & WORD_MAX}
    for register in (register for register in session.accesses.present if register.access == Access.STATE):
        label, perceptron = (between(rng, 0, size - 1) for size in (settings.classes, settings.perceptrons))
        if rng.random() < 0.3:
            label, perceptron = (
                between(rng, 0, session.core.max_classes - 1),
                between(rng, 0, session.core.max_perceptrons - 1),
            )
        session.write(Register.CURSOR_CLASS, label)
        session.write(Register.CURSOR_PERCEPTRON, perceptron)
        after = label * settings.perceptrons + perceptron + (register not in (Register.COUNT, Register.SNAPSHOTS))
        cursor = divmod(after % (settings.classes * settings.perceptrons), settings.perceptrons)
        if label >= settings.classes or perceptron >= (
            settings.filters if register == Register.THRESHOLD else settings.perceptrons
        ):
            session.require_refused(register, session.pick([None, 0]))
            cursor = label, perceptron
        else:
            if register in tables:
                wanted = tables[register][label, perceptron]
            elif register == Register.THRESHOLD:
                wanted = state["thresholds"][perceptron]
            else:
                wanted = state["counts"][label] if register == Register.COUNT else state["snapshots"]
            require_equal(register.name, references=wanted, core=session.read(register))
        found = session.read(Register.CURSOR_CLASS), session.read(Register.CURSOR_PERCEPTRON)
        require_equal(f"the cursor after {register.name}", interface=cursor, core=found)


def hold_the_results(session):
    """The core fills up and stops taking frames, says so, and counts the cycles."""
    host = session.host
    session.check_weights()
    host.stall([Channel.SAMPLES, *BUS], 0)
    host.stall([Channel.RESULTS], 1)
    frames = FRAMES + SLOTS + 1
    session.send(session.pick([Opcode.PREDICT, Opcode.VOTES]), frames)
    host.wait(session.patience)
    require_equal("frames held back", interface=True, core=host.size(Channel.SAMPLES) > 0)
    flags = session.expected.status | Status.BUSY | Status.RESULT
    require_equal("STATUS", interface=flags, core=session.read(Register.STATUS))
    enabled = session.accesses.values.get(Register.INTERRUPTS, 0)
    causes = Interrupt.RESULT | Interrupt.ERROR * bool(session.expected.errors)
    require_equal("irq", interface=bool(enabled & causes), core=host.irq)
    session.write(Register.CURSOR_CLASS, 0)
    session.write(Register.CURSOR_PERCEPTRON, 0)
    for register in (Register.COUNT, Register.TALLY, Register.WEIGHT, Register.MAILBOX):
        session.require_refused(register, 0)
    counted, started = session.read(Register.CYCLES), host.cycles
    host.wait(scattered(session.rng, 5000))
    require_equal("CYCLES", core=session.read(Register.CYCLES) - counted, host=host.cycles - started)
    session.choose_stalls()
    session.settle()
    host.wait(QUIET_CYCLES)
    require_equal("CYCLES at rest", first=session.read(Register.CYCLES), second=session.read(Register.CYCLES))


def keep_the_pace(session):
    """With no stalls, a sample costs no more than `gibbs plan` says."""
    host, frames = session.host, 3 * FRAMES
    session.check_weights()
    host.stall(Channel, 0)
    opcode = Opcode.PREDICT if session.settings.margin_rule else session.pick([Opcode.LEARN, Opcode.PREDICT])
    spent = []
    for count in (frames, 2 * frames):
        counted = session.read(Register.CYCLES)
        session.send(opcode, count)
        session.settle()
        spent.append(session.read(Register.CYCLES) - counted)
    planned = cycles_per_sample(session.core, session.settings, predicting=opcode == Opcode.PREDICT)
    measured = (spent[1] - spent[0]) / frames
    # A short run can be quicker than the steady rate, while the queues fill.
    if measured > planned:
        raise MismatchError(f"a {opcode.name} frame takes {measured:.2f} cycles, and the plan says {planned:.2f}")


def use_the_mailbox(session):
    """A frame on the stream port waits until the mailbox is shut again."""
    host, rng = session.host, session.rng
    session.write(Register.MAILBOX, 1)
    beats, wanted = [], []
    for _ in range(between(rng, 1, 3)):
        frames, answers = session.good_frames(session.pick(session.traffic.opcodes), between(rng, 1, 3))
        beats += [*(session.bad_frame().tolist() if rng.random() < 0.3 else []), *frames.tolist()]
        wanted += answers.tolist()
    session.send(Opcode.VOTES, 1)
    waiting, received, deadline = host.size(Channel.SAMPLES), [], host.cycles + session.patience
    while (status := Status(session.read(Register.STATUS))) & (Status.BUSY | Status.RESULT) or beats:
        if status & Status.RECEIVED and (rng.random() < 0.5 or not beats):
            received.append(session.read(Register.RECEIVE) | LAST * bool(status & Status.LAST))
            require_equal("received beats", references=wanted[: len(received)], core=received)
        elif beats and session.try_write(Register.SEND_LAST if beats[0] & LAST else Register.SEND, beats[0] & WORD_MAX):
            beats.pop(0)
        else:
            require_equal("a reason to refuse a beat", interface=True, core=not beats or Status.SENDING in status)
            require_equal("the mailbox moving in time", interface=True, core=host.cycles < deadline)
            host.wait(scattered(rng, 200))
            continue
        deadline = host.cycles + session.patience
    require_equal("received beats", references=wanted, core=received)
    require_equal("beats waiting at the stream port", interface=waiting, core=host.size(Channel.SAMPLES))
    session.require_refused(Register.RECEIVE)
    session.write(Register.MAILBOX, 0)


def _begin_anything(session):
    """Frames, a command or accesses, whose outcome nobody will ask for."""
    host, rng, traffic = session.host, session.rng, session.traffic
    if session.design.mailbox and rng.random() < 0.1:
        host.begin_accesses([(register.address, 1, ALL_STROBES) for register in (Register.MAILBOX, Register.SEND)], [])
    for _ in range(between(rng, 0, 3)):
        opcode = session.pick([*traffic.opcodes, Opcode.SURVEY])
        host.put(Channel.SAMPLES, framed(traffic.good_frames(opcode, *traffic.samples(between(rng, 1, 8)))))
    host.stall([Channel.RESULTS], session.pick([0, 0.5, 1]))
    if rng.random() < 0.5:
        host.wait(scattered(rng, 200))
        command = between(rng, min(Command), last_command(session.core))
        host.begin_accesses([(Register.COMMAND.address, command, ALL_STROBES)], [])
    host.wait(scattered(rng, session.patience // 2) if rng.random() < 0.5 else between(rng, 0, 400))
    if rng.random() < 0.5:
        register = session.pick([Register.TALLY, Register.WEIGHT, Register.COUNT, session.pick(list(Register))])
        host.begin_accesses([(register.address, 1, ALL_STROBES)] * between(rng, 0, 2), [register.address])
        host.wait(between(rng, 0, 30))


def reset(session):
    """At any moment, and at times again while the core is waking up."""
    host, rng = session.host, session.rng
    session.check_state()
    _begin_anything(session)
    host.reset(between(rng, 1, 3))
    while rng.random() < 0.3:
        host.wait(scattered(rng, session.patience // 2))
        host.reset(1)
    session.choose_stalls()
    session.forget()
    session.done["resets"] += 1
    if rng.random() < 0.5:
        session.accesses.check_all()
        cursor = session.read(Register.CURSOR_CLASS), session.read(Register.CURSOR_PERCEPTRON)
        require_equal("the cursor after reset", interface=(0, 0), core=cursor)
    _send_runs(session, 2)
    session.check_state()


def reset_with_a_model(session):
    """The core keeps whole samples, or else forgets everything. Return whether it kept them."""
    host, rng = session.host, session.rng
    _send_runs(session, 1)
    session.check_state()
    learned, count = session.expected.tallies().counts.sum(), session.pick([0, 0, 3])
    codes, labels = session.traffic.samples(count)
    host.put(Channel.SAMPLES, framed(session.traffic.good_frames(Opcode.LEARN, codes, labels)) if count else [])
    host.wait(scattered(rng, session.patience // 4))
    host.reset(between(rng, 1, 3))
    session.done["resets"] += 1
    host.wait_until_clear(Register.STATUS.address, Status.BUSY, session.patience)
    more = session.chip.read_counts().sum() - learned
    if more > 0:
        session.expected.answer(Opcode.LEARN, codes[:more], labels[:more])
    kept = more >= 0 or not count
    session.forget(keep_model=kept)
    session.check_state()
    return kept


def deck(design):
    """The steps that suit this core, each as often as it should come."""
    steps = [stream] * 8 + [configure, reset] * 2 + [set_beta, write_tallies, fill_a_class, write_weights]
    steps += [check_everything, use_the_cursor, hold_the_results, keep_the_pace]
    steps += [use_the_mailbox] * design.mailbox + [set_margin] * design.core.margin_rule
    return steps + [calibrate, write_thresholds, configure_with_any_sizes] * design.core.convolutional
