"""The settings that the paper's main text leaves out, and what we chose for them."""

from ..spec import MAX_PLANES
from . import descent, mnist, networks
from .study import MNIST_SEED_FACTOR, Study
from .summary import FINE_BETAS


def general(study: Study) -> list[str]:
    return [
        f"Gaussian data has d = {study.features}, n = {study.perceptrons} and N = {study.samples} unless a figure "
        "varies them, and a test part as large as the training part.",
        f"Curves are means over {study.seeds} seeds, and bands and ± are one standard deviation. Each seed draws its "
        "own Gaussian data, teacher and perceptrons.",
        f"β runs from {FINE_BETAS[0]:g} to {FINE_BETAS[-1]:g}, in nine steps an octave (three for bit-exact curves).",
        "The best β is the lowest point of the mean training curve after a three-point smoothing. A quoted loss is "
        "the test loss at that β.",
        "The criteria of the verdicts are ours.",
    ]


def of_dimensions(study: Study) -> list[str]:
    return ["The values of d."]


def of_teacher_profiles(study: Study) -> list[str]:
    return [
        f"The values of d. The paper's two numbers are compared at the largest, {study.dimensions[-1]}; by the "
        "paper's formula, a best β of 100 means a d near 1000.",
        f"The bit-exact model takes {study.planes} planes. It sees the same data, but has its own ±1 perceptrons.",
    ]


def of_size_sweeps(study: Study) -> list[str]:
    return ["The values of n, N and d."]


def of_teachers(study: Study) -> list[str]:
    return ["The samples and perceptrons are those of the first seed."]


def of_mnist_tasks(study: Study) -> list[str]:
    return [
        f"There are {mnist.PERCEPTRONS} perceptrons, as in figure 7, and {MNIST_SEED_FACTOR * study.seeds} seeds.",
        "Each seed has its own teacher, which sees the same pixels as the perceptrons, raw or centred.",
    ]


def of_mnist_parity(study: Study) -> list[str]:
    return [
        "The text does not say how pixels were prepared, so both ways are shown: raw, and less the mean training "
        "image.",
        f"There are {MNIST_SEED_FACTOR * study.seeds} seeds, because curves of {mnist.PERCEPTRONS} perceptrons "
        "differ widely.",
        f"The bit-exact model takes centred pixels in {study.planes} planes, and raw ones in {MAX_PLANES}.",
    ]


def of_formula_beta(study: Study) -> list[str]:
    return ["β is π·√(d−2)."]


def of_merging(study: Study) -> list[str]:
    return [*of_formula_beta(study), "The merged perceptron is Σ α_i·w_i; the paper's own is in an appendix."]


def of_richer_members(study: Study) -> list[str]:
    return [
        f"Each ensemble has {networks.member_count(study)} members, without biases, and tells even from odd digits "
        f"by centred pixels. Of MNIST it sees the first {networks.MNIST_SAMPLES} images of each part at most.",
        f"A multilayer perceptron has {networks.HIDDEN_UNITS} hidden ReLU units.",
        f"A convolutional network has {networks.CHANNELS} filters, ReLU and a dense output. Its stride is an eighth "
        "of the image's side, and its kernel one more than twice that.",
    ]


def of_pretraining(study: Study) -> list[str]:
    return [
        *of_formula_beta(study),
        f"Training is logistic regression, with {descent.PASSES} passes in batches of {descent.BATCH}, from starts of "
        "length 1. The pass that made the merged perceptron is not counted.",
        f"Each start has the learning rate, from {min(descent.LEARNING_RATES):g} to {max(descent.LEARNING_RATES):g}, "
        "with the lowest mean training loss over the descent.",
    ]
