"""Each figure's drawing function and file."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from gibbs_ref.paper import Finding

from ..plots import save_figure
from . import figures, outlook

_DRAW: dict[str, Callable[[Any], Figure]] = {
    "2": figures.single_losses,
    "3": figures.teacher_profiles,
    "4": figures.size_sweeps,
    "5": figures.ten_teachers,
    "6": figures.best_betas,
    "7": figures.mnist_parity,
    "8": figures.mnist_tasks,
    "merge": outlook.merging,
    "population": outlook.population,
    "batches": outlook.mini_batches,
    "members": outlook.richer_members,
    "pretraining": outlook.pretraining,
    "hardware": outlook.hardware_costs,
}


def picture_name(figure: str) -> str:
    return f"figure-{figure}.png"


def draw(figure: str, finding: Finding, folder: Path) -> None:
    picture = _DRAW[figure](finding.numbers)
    picture.suptitle(finding.title, fontweight="bold")
    save_figure(picture, folder / picture_name(figure))
