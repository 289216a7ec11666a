"""Steps that change the settings or the thresholds."""

from dataclasses import replace
from itertools import permutations

from benches.stimulus import between
from gibbs_hw.frames import Opcode
from gibbs_hw.gateware.front_ends.image.layouts import max_filters, max_patch
from gibbs_hw.register_map import setting_values
from gibbs_hw.registers import Command, Error, Register
from gibbs_ref import Convolution, InputError
from gibbs_ref.front_ends.image.settings import FILTER_STEP, MAX_GRID

from ..draws import any_settings, random_beta, random_margin, random_thresholds, scattered
from ..host import Channel
from ..session import QUIET_CYCLES
from .streams import send_runs


def configure(session, rule=None, **changes):
    """Frames follow the command at once."""
    session.check_state()
    settings = replace(any_settings(session.core, session.rng, rule), **changes)
    for register, value in setting_values(session.core, settings).items():
        session.write(register, value)
    session.command(Command.CONFIGURE)
    session.take_settings(settings)
    if settings.convolution and session.rng.random() < 0.9:
        session.pick([calibrate, write_thresholds])(session)
    send_runs(session, 2)


def switch_at_the_limit(session):
    """Another opcode or a command straight after each, at the sizes that take longest to leave the pipeline."""
    core = session.core
    sizes = {"classes": core.max_classes}
    if not core.convolutional:
        sizes["perceptrons"] = core.max_perceptrons // core.lanes * core.lanes or core.max_perceptrons
    configure(session, **sizes)
    session.host.stall(Channel, 0)
    for first, second in permutations(session.traffic.opcodes, 2):
        session.send(first, 1)
        session.send(second, 1)
    for opcode in session.traffic.opcodes:
        session.send(opcode, 1)
        session.command(Command.WEIGH)


def configure_with_any_sizes(session):
    """Sizes of images that do not go together must change nothing."""
    session.check_state()
    core, rng = session.core, session.rng
    sides = {name: between(rng, 1, core.max_side) for name in ("height", "width")}
    sizes = sides | {"patch": between(rng, 1, max_patch(core)), "grid": 1 + scattered(rng, MAX_GRID - 1)}
    filters = between(rng, FILTER_STEP, max_filters(core))
    filters -= filters % FILTER_STEP if rng.random() < 0.8 else 0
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
    send_runs(session, 1)


def calibrate(session):
    session.settle()
    images, _ = session.traffic.samples(1 + scattered(session.rng, 12))
    session.chip.assume(session.settings)
    session.chip.calibrate(images)
    session.take_settings(session.settings)
    session.expected.errors, session.expected.was_reset = Error(0), False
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
