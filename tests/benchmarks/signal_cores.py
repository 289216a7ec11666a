"""The signal presets, routed, and simulated on HAR with a full memory."""

from gibbs_hw import PRESETS
from gibbs_hw.frames import Opcode
from gibbs_hw.registers import Register
from gibbs_ref import Learner, new_model
from gibbs_sim import simulate

from .common import a_second, signal_sets, table
from .cores import routed

WINDOWS = 100


def _cycles(core, data):
    """For a window that is learned, predicted or examined, and for a whole rehearsal with the limits."""
    sizes = {"perceptrons": core.max_perceptrons, "memory": core.max_memory}
    taught = Learner(new_model(data.train, signal=True, rule="margin", probabilities=False, **sizes))
    taught.learn(data.train, stream=True)
    model, test = taught.model().rehearsed(), data.test.take(slice(None, None, len(data.test) // WINDOWS))
    with simulate(core) as chip:
        learner = Learner(model, chip)
        learner.learn(test, stream=True)
        before = chip.link.read(Register.CYCLES.address)[0]
        chip.rehearse()
        rehearsal = int(chip.link.read(Register.CYCLES.address)[0] - before)
        learner.decide(test)
        learner.examine(test)
    return [chip.cycles[each] / chip.samples[each] for each in (Opcode.KEEP, Opcode.PREDICT, Opcode.EXAMINE)], rehearsal


def measure():
    if not (sets := signal_sets()):
        return None
    rows = []
    for preset in ("signal", "signal-small"):
        mhz, (cycles, rehearsal) = routed(preset)["mhz"], _cycles(PRESETS[preset], sets["HAR"])
        speed = " / ".join(f"{each:,.0f}" for each in cycles), a_second(mhz, max(cycles))
        rows.append([f"`{preset}`", *speed, f"{rehearsal / mhz / 1000:.0f}"])
    rates = ["cycles a window, learn / predict / with distance", "windows a second, the slowest", "a rehearsal, ms"]
    return table(["preset", *rates], rows)
