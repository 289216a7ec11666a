"""A confusion matrix, with each class's recall and precision beside it."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font

from ..plots import save_figure
from .confusion import Confusion

_LONGEST_NAME = 32
_MOST_CLASSES_WITH_COUNTS = 30
_CELL_INCHES, _LEAST_INCHES, _MOST_INCHES, _BARS_INCHES, _LETTER_INCHES = 0.5, 3, 20, 3, 0.1
_LARGEST_POINTS, _POINTS_AN_INCH = 10, 72


def draw_confusion(confusion: Confusion, path: Path) -> None:
    save_figure(confusion_figure(confusion), path)


def confusion_figure(confusion: Confusion) -> Figure:
    names, families = _drawable(_shortened(confusion.row_names))
    side = float(np.clip(_CELL_INCHES * len(names), _LEAST_INCHES, _MOST_INCHES))
    margin = 1.2 + _LETTER_INCHES * max(map(len, names))
    figure = Figure(figsize=(side + _BARS_INCHES + margin, side + margin), layout="constrained")
    matrix, bars = figure.subplots(1, 2, sharey=True, width_ratios=(side, _BARS_INCHES))
    points = min(_LARGEST_POINTS, 0.8 * _POINTS_AN_INCH * side / len(names))
    # A label such as $x$ is not a formula.
    style: dict[str, Any] = {"parse_math": False, "usetex": False, "fontfamily": families, "fontsize": points}
    _draw_matrix(matrix, confusion, points)
    matrix.set_yticks(range(len(names)), names, **style)
    columns = names[: len(confusion.labels)]
    matrix.set_xticks(range(len(columns)), columns, rotation=90 if max(map(len, columns)) > 3 else 0, **style)
    _draw_bars(bars, confusion)
    figure.suptitle(confusion.headline)
    return figure


def _draw_matrix(axes: Axes, confusion: Confusion, points: float) -> None:
    """Shaded by the share of the row, so that a rare class shows as well as a common one."""
    counts = confusion.rows
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    axes.set(xlabel="predicted class", ylabel="true class")
    size = points * min(1, 4 / len(str(counts.max())))
    for row, column in np.argwhere(counts) if len(counts) <= _MOST_CLASSES_WITH_COUNTS else ():
        colour = "white" if shares[row, column] > 0.5 else "black"
        axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour, fontsize=size)


def _draw_bars(axes: Axes, confusion: Confusion) -> None:
    for name, shares, offset in [("recall", confusion.recall, -0.2), ("precision", confusion.precision, 0.2)]:
        bars = axes.barh(np.arange(len(shares)) + offset, [share or 0 for share in shares], height=0.4, label=name)
        if len(shares) <= _MOST_CLASSES_WITH_COUNTS:
            axes.bar_label(bars, ["-" if share is None else f"{share:.2f}" for share in shares], padding=2, fontsize=8)
    axes.set(xlim=(0, 1.15), xticks=np.linspace(0, 1, 5))
    axes.tick_params(left=False)
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)


def _shortened(names: list[str]) -> list[str]:
    """A name that loses its middle gains its class number, since two might now look alike."""
    half = _LONGEST_NAME // 2
    return [
        f"{name[:half]}…{name[-half:]} ({n})" if len(name) > _LONGEST_NAME else name for n, name in enumerate(names)
    ]


def _drawable(names: list[str]) -> tuple[list[str], list[str]]:
    """The names, and the fonts that they need. A letter that no font has is spelled as its escape, not as a box."""
    missing, families = set("".join(names)), []
    upright = {font.name for font in fontManager.ttflist if font.style == "normal" and font.weight == 400}
    # Matplotlib's fonts for mathematics put their own signs in letters' places, and its last resort has only boxes.
    others = sorted(name for name in upright if not name.startswith(("cm", "STIX", "Last Resort")))
    for family in ["DejaVu Sans", *others]:
        font = get_font(findfont(FontProperties(family=[family])))
        if found := {letter for letter in missing if font.get_char_index(ord(letter))}:
            families.append(family)
        if not (missing := missing - found):
            break
    escapes = {ord(letter): ascii(letter)[1:-1] for letter in missing}
    return [name.translate(escapes) for name in names], list(dict.fromkeys(["DejaVu Sans", *families]))
