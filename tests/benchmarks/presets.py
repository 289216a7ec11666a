"""Each preset under each of its rules: its accuracy, and its simulated cycles."""

from dataclasses import replace

from gibbs_hw import PRESETS
from gibbs_hw.frames import Opcode
from gibbs_ref import Dataset, Learner, Schedule, load_data, new_model
from gibbs_ref.learning.learner import accuracy
from gibbs_sim import simulate
from jobs import in_parallel

from .common import a_second, mnist_folder, table
from .cores import routed

WORK = [
    ("conv", "margin", "MNIST", 4096),
    ("conv", "gibbs", "MNIST", 4096),
    ("dense", "margin", "MNIST", 4096),
    ("dense", "gibbs", "MNIST", 4096),
    ("dense", "gibbs", "MNIST", 1024),
    ("small", "margin", "digits", 1024),
    ("small", "gibbs", "digits", 1024),
    ("tiny", "gibbs", "digits 0 to 3", 256),
]
SIMULATED_TRAIN, SIMULATED_TEST = 5000, 500


def _data(name):
    data = load_data(mnist_folder() if name == "MNIST" else "digits")
    return Dataset(*(part.take(part.y < 4) for part in (data.train, data.test))) if name.endswith("3") else data


def _learned(job):
    """The accuracy on the reference, the perceptrons, and the simulated cycles to learn and to predict."""
    preset, rule, name, perceptrons = job
    data, core = _data(name), PRESETS[preset]
    encoding = {"encoder": "auto" if rule == "margin" else None, "max_features": core.max_features}
    sizes = {"perceptrons": perceptrons, "convolutional": core.convolutional}
    learner = Learner(new_model(data.train, rule=rule, **sizes, **encoding))
    learner.learn(data.train)
    model = learner.model()
    with simulate(core) as chip:
        first_pass = Learner(replace(model.blank(), schedule=Schedule(epochs=1)), chip)
        first_pass.learn(data.train.take(slice(SIMULATED_TRAIN)))
        first_pass.decide(data.test.take(slice(SIMULATED_TEST)))
    cycles = [chip.cycles_per_sample(opcode) for opcode in (Opcode.LEARN, Opcode.PREDICT)]
    return accuracy(model, learner.decide(data.test), data.test), model.settings.perceptrons, cycles


def measure():
    if not mnist_folder():
        return None
    rows = []
    for (preset, rule, data, _), (score, perceptrons, cycles) in zip(WORK, in_parallel(_learned, WORK), strict=True):
        mhz = routed(preset)["mhz"]
        speed = " / ".join(f"{each:.1f}" for each in cycles), " / ".join(a_second(mhz, each) for each in cycles)
        rows.append([f"`{preset}`", rule, f"{data}, n = {perceptrons}", f"{score:.4f}", *speed])
    return table(["preset", "rule", "work", "accuracy", "cycles a sample, learn / predict", "samples a second"], rows)
