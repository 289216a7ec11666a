"""The paper's figures 2 to 8."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gibbs_ref.paper.gaussian import BestBetas, SingleLosses, SizeSweeps, TeacherProfiles, Teachers
from gibbs_ref.paper.mnist import RawAndCentred
from gibbs_ref.paper.profiles import BothArithmetics
from gibbs_ref.paper.summary import MeanProfile

from .axes import (
    BLUE,
    FORMULA,
    GREEN,
    GREY,
    ORANGE,
    band,
    beta_axis,
    chip_marks,
    formula_line,
    held_out_curve,
    log_x,
    log_y,
    panels,
    shades,
    shared_legend,
)

_TASKS = {"even": "even or odd", "at_most_5": "digit ≤ 5", "teacher": "random teacher"}


def single_losses(result: SingleLosses) -> Figure:
    figure, (histograms, widths) = panels(2)
    for d, density, colour in zip(result.d, result.density, shades(len(result.d)), strict=True):
        histograms.stairs(density, result.bin_edges, color=colour, linewidth=1.5, label=f"d = {d}")
    reach = min(4 * max(result.deviation.mean), 0.5)
    histograms.set(xlim=(0.5 - reach, 0.5 + reach), xlabel="training loss of one perceptron", ylabel="density")
    histograms.legend()
    widths.errorbar(result.d, result.deviation.mean, result.deviation.std, fmt="o", color=BLUE, label="measured")
    widths.plot(result.d, result.theory_deviation, color=GREY, label=f"1 / ({FORMULA})")
    log_x(widths, "features d", result.d)
    log_y(widths, "standard deviation of the losses")
    widths.legend()
    return figure


def _both_arithmetics(axes: Axes, both: BothArithmetics) -> None:
    floating, bit_exact = both.floating, both.bit_exact
    band(axes, floating.beta, floating.test_loss, BLUE, "float, test")
    band(axes, floating.beta, floating.train_loss, GREEN, "float, training", linestyle="--")
    band(axes, bit_exact.beta, bit_exact.test_loss, ORANGE, "bit-exact, test", linestyle="", marker=".")
    axes.axhline(floating.best_single_test_loss.mean, color=GREY, linestyle=":", label="best single perceptron, test")
    for edge, loss, marker, label in [
        (0, both.zero_beta_test_loss, "<", "β = 0, test"),
        (1, both.infinite_beta_test_loss, ">", "β → ∞, test"),
    ]:
        axes.plot(edge, loss.mean, marker, color=BLUE, label=label, transform=axes.get_yaxis_transform(), clip_on=False)
        axes.update_datalim([(1, loss.mean)], updatex=False)
    if both.chip is not None:
        chip_marks(axes, both.chip)


def teacher_profiles(result: TeacherProfiles) -> Figure:
    figure, all_axes = panels(len(result.d), sharey=True)
    for axes, d, beta, both in zip(all_axes, result.d, result.theory_beta, result.profiles, strict=True):
        _both_arithmetics(axes, both)
        formula_line(axes, beta)
        beta_axis(axes, title=f"Gaussian data, d = {d}")
    all_axes[0].set_ylabel("loss")
    shared_legend(figure, 5 if result.profiles[0].chip else 7)
    return figure


def size_sweeps(result: SizeSweeps) -> Figure:
    figure, axes = panels(3, 2, sharey=True)
    sweeps = {"n": result.perceptrons, "N": result.samples, "d": result.features}
    titles = ["perceptrons n", "training samples N", "features d"]
    for train, test, title, (symbol, sweep) in zip(axes[:3], axes[3:], titles, sweeps.items(), strict=True):
        for value, profile, colour in zip(sweep.values, sweep.profiles, shades(len(sweep.values)), strict=True):
            for part, curve, best in [
                (train, profile.train_loss, profile.best_beta),
                (test, profile.test_loss, profile.best_test_beta),
            ]:
                band(part, profile.beta, curve, colour, f"{symbol} = {value}")
                part.plot(best, curve.mean[profile.beta.index(best)], "o", color=colour)
        beta_axis(train, title=title)
        beta_axis(test)
        test.legend(loc="lower left")
    axes[0].set_ylabel("training loss (dot: minimum)")
    axes[3].set_ylabel("test loss (dot: minimum)")
    return figure


def ten_teachers(result: Teachers) -> Figure:
    figure, (axes,) = panels(1)
    for profile, colour in zip(result.profiles, shades(len(result.profiles)), strict=True):
        held_out_curve(axes, profile, colour, "")
    formula_line(axes, result.theory_beta)
    beta_axis(axes, "test loss (dot: best β in training)", "the same samples and perceptrons")
    axes.legend()
    return figure


def best_betas(result: BestBetas) -> Figure:
    figure, (curves, betas) = panels(2)
    for d, xi, measured, colour in zip(result.d, result.xi, result.measured_beta, shades(len(result.d)), strict=True):
        relative = np.array(xi) / max(xi)
        curves.plot(result.beta, relative, color=colour, label=f"d = {d}")
        curves.plot(measured, relative[result.beta.index(measured)], "o", color=colour)
    beta_axis(curves, "ξ(β) / its maximum (dot: measured best β)")
    curves.legend(fontsize="small", loc="upper right")
    curves.set_xlim(1, 3000)
    betas.plot(result.d, result.theory_beta, color="black", linewidth=1, label=FORMULA)
    betas.plot(result.d, result.xi_maximiser, "+", color="black", markersize=10, label="maximiser of ξ")
    betas.plot(result.d, result.finite_sample_beta, "--", color=GREEN, label="corrected for finite N (ours)")
    by_seed = np.array(result.measured_beta_by_seed)
    betas.vlines(result.d, by_seed.min(axis=1), by_seed.max(axis=1), color=ORANGE, label="range over seeds")
    betas.plot(result.d, result.measured_beta, "o", color=ORANGE, markersize=4, label="measured")
    log_x(betas, "features d", result.d)
    log_y(betas, "best β")
    betas.legend(fontsize="small")
    return figure


def mnist_parity(result: RawAndCentred[BothArithmetics]) -> Figure:
    figure, all_axes = panels(2, sharey=True)
    for axes, pixels, both in zip(all_axes, ["raw", "centred"], [result.raw, result.centred], strict=True):
        _both_arithmetics(axes, both)
        beta_axis(axes, title=f"{pixels} pixels (bit-exact: {both.planes} planes)")
    all_axes[0].set_ylabel("loss")
    shared_legend(figure, 3)
    return figure


def mnist_tasks(result: RawAndCentred[dict[str, MeanProfile]]) -> Figure:
    figure, all_axes = panels(2, sharey=True)
    for axes, pixels, tasks in zip(all_axes, ["raw", "centred"], [result.raw, result.centred], strict=True):
        for (task, profile), colour in zip(tasks.items(), [BLUE, ORANGE, GREEN], strict=True):
            held_out_curve(axes, profile, colour, _TASKS[task])
        beta_axis(axes, title=f"{pixels} pixels")
    all_axes[0].set_ylabel("test loss (dot: best β in training)")
    shared_legend(figure, 3)
    return figure
