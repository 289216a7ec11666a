"""The figures of the experiments on the paper's discussion."""

from matplotlib.figure import Figure

from gibbs_ref.paper.descent import Pretraining
from gibbs_ref.paper.hardware import HardwareCosts
from gibbs_ref.paper.networks import RicherMembers
from gibbs_ref.paper.readings import Merging, MiniBatches, Population

from .axes import BLUE, GREEN, GREY, ORANGE, band, beta_axis, held_out_curve, log_x, panels, shared_legend


def merging(result: Merging) -> Figure:
    figure, (accuracy, agreement) = panels(2)
    band(accuracy, result.perceptrons, result.ensemble_accuracy, BLUE, "ensemble", marker="o")
    band(accuracy, result.perceptrons, result.merged_accuracy, ORANGE, "merged perceptron", marker="s")
    accuracy.set_ylabel("test accuracy")
    accuracy.legend()
    band(agreement, result.perceptrons, result.agreement, GREEN, marker="o")
    agreement.set_ylabel("share of test samples on which they agree")
    for axes in (accuracy, agreement):
        log_x(axes, "perceptrons n", result.perceptrons)
    return figure


def population(result: Population) -> Figure:
    figure, (loss, agreement) = panels(2)
    band(loss, result.size, result.test_loss, ORANGE, "population, equal votes", marker="o")
    loss.axhline(result.ensemble_test_loss.mean, color=BLUE, label="ensemble, Gibbs weights")
    loss.set_ylabel("test loss")
    loss.legend()
    band(agreement, result.size, result.agreement, GREEN, marker="o")
    agreement.set_ylabel("share of test samples on which they agree")
    for axes in (loss, agreement):
        axes.set(xscale="log", xlabel="perceptrons drawn")
    return figure


def mini_batches(result: MiniBatches) -> Figure:
    figure, (axes,) = panels(1)
    band(axes, result.batch_size, result.shared_batch_test_loss, BLUE, "one batch for all", marker="o")
    band(axes, result.batch_size, result.own_batch_test_loss, ORANGE, "a batch for each perceptron", marker="s")
    axes.axhline(result.best_single_test_loss.mean, color=GREY, linestyle=":", label="best single perceptron")
    log_x(axes, "samples that a loss is taken from", result.batch_size)
    axes.set_ylabel("test loss")
    axes.legend()
    return figure


def richer_members(result: RicherMembers) -> Figure:
    figure, all_axes = panels(len(result.profiles), sharey=True)
    for axes, (name, families) in zip(all_axes, result.profiles.items(), strict=True):
        for (family, profile), colour in zip(families.items(), [BLUE, ORANGE, GREEN], strict=True):
            held_out_curve(axes, profile, colour, family)
            single = profile.best_single_test_loss.mean
            axes.axhline(single, color=colour, linestyle=":", label=f"{family}, best member")
        beta_axis(axes, title=f"{name}, even or odd, {result.members} members")
    all_axes[0].set_ylabel("test loss (dot: best β in training)")
    shared_legend(figure, 3)
    return figure


def pretraining(result: Pretraining) -> Figure:
    figure, (axes,) = panels(1)
    for name, descent, colour in [("merged", result.merged_start, ORANGE), ("random", result.random_start, BLUE)]:
        label = f"from a {name} perceptron (learning rate {descent.learning_rate:g})"
        band(axes, result.samples_seen, descent.test_loss, colour, label)
    axes.set(xlabel="samples seen by gradient descent", ylabel="test loss", ylim=(0, None))
    axes.legend()
    return figure


def hardware_costs(result: HardwareCosts) -> Figure:
    figure, (steps, planes, bits) = panels(3)
    losses = list(result.steps.values())
    names = [name.replace(" ", "\n") for name in result.steps]
    steps.errorbar(names, [loss.mean for loss in losses], [loss.std for loss in losses], fmt="o", color=BLUE)
    steps.set(xlabel="each step keeps those before it", xmargin=0.1)
    steps.tick_params(axis="x", labelsize="small")
    band(planes, result.planes, result.loss_by_planes, BLUE, marker="o")
    planes.set(xlabel="bit planes of a sample", xticks=result.planes)
    band(bits, result.alpha_bits, result.loss_by_alpha_bits, BLUE, marker="o")
    bits.set(xlabel="bits of α", xticks=result.alpha_bits)
    for axes in (steps, planes, bits):
        axes.axhline(losses[0].mean, color=GREY, linestyle=":", label="float, Gaussian weights")
        axes.set_ylabel("test loss")
    bits.legend()
    return figure
