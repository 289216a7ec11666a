"""The marks and labels that the figures share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from gibbs_ref.paper.chip import Confirmation
from gibbs_ref.paper.summary import MeanProfile, Spread

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, GREY = "#0072B2", "#D55E00", "#009E73", "#555555"
FORMULA = "π·√(d−2)"


def panels(columns: int, rows: int = 1, **sharing: Any) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(max(4.2 * columns, 7), 3.2 * rows + 1), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)
    for each in axes:
        each.grid(alpha=0.25)
        each.spines[["top", "right"]].set_visible(False)
    return figure, axes


def shared_legend(figure: Figure, columns: int) -> None:
    """One legend under the panels, with each label once."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=columns, frameon=False)


def shades(count: int) -> list[Any]:
    """Colours for an ordered series, from dark to light."""
    return list(colormaps["viridis"](np.linspace(0, 0.85, count)))


def log_x(axes: Axes, label: str, ticks: Sequence[float]) -> None:
    axes.set(xscale="log", xlabel=label)
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())


def log_y(axes: Axes, label: str) -> None:
    axes.set(yscale="log", ylabel=label)
    axes.yaxis.set(major_locator=LogLocator(subs=(1, 2, 3, 5, 7)), minor_locator=NullLocator())
    axes.yaxis.set_major_formatter("{x:g}")


def beta_axis(axes: Axes, ylabel: str = "", title: str = "") -> None:
    log_x(axes, "β", [1, 3, 10, 30, 100, 300, 1000])
    axes.set(ylabel=ylabel, title=title)


def band(axes: Axes, x: Sequence[float], spread: Spread, colour: Any, label: str = "", **line: Any) -> None:
    """A mean, with one standard deviation shaded on each side."""
    mean, std = np.array(spread.mean), np.array(spread.std)
    axes.plot(x, mean, color=colour, label=label, **line)
    axes.fill_between(x, mean - std, mean + std, color=colour, alpha=0.15, linewidth=0)


def held_out_curve(axes: Axes, profile: MeanProfile, colour: Any, label: str) -> None:
    """The test loss, with a dot at the β that the training data chose."""
    band(axes, profile.beta, profile.test_loss, colour, label)
    axes.plot(profile.best_beta, profile.loss.mean, "o", color=colour)


def formula_line(axes: Axes, beta: float) -> None:
    axes.axvline(beta, color="black", linewidth=0.8, label=f"β = {FORMULA}")


def chip_marks(axes: Axes, chip: Confirmation) -> None:
    reference = f"bit-exact, the same {chip.test_samples} samples"
    axes.plot(chip.beta, chip.test_loss, "x", color="black", label=f"chip, {chip.test_samples} test samples", zorder=4)
    axes.plot(chip.beta, chip.reference_test_loss, "s", color="black", fillstyle="none", markersize=8, label=reference)
