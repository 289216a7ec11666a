"""Pictures."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

from gibbs_ref import InputError, Profile
from gibbs_ref.files import MAKER, atomic_write

_DOTS_PER_INCH = 120


def picture_format(path: Path) -> str:
    """The format that the file's name asks for."""
    kind = path.suffix.lower().lstrip(".") or "png"
    if kind not in ("png", "svg", "pdf", "jpg", "jpeg"):
        raise InputError(f"cannot draw {path}: a picture's name ends in .png, .svg, .pdf or .jpg")
    return kind


def save_figure(figure: Figure, path: Path) -> None:
    kind = picture_format(path)
    # Matplotlib writes no metadata into a JPEG.
    mark: dict[str, Any] = (
        {"pil_kwargs": {"comment": MAKER}} if kind.startswith("jp") else {"metadata": {"Creator": MAKER}}
    )
    with atomic_write(path) as stream:
        figure.savefig(stream, format=kind, dpi=_DOTS_PER_INCH, **mark)


def draw_profile(profile: Profile, chosen_beta: float, title: str, path: Path) -> None:
    """Loss against β."""
    figure = Figure(figsize=(6.4, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot(profile.beta, profile.train_loss, label="training samples")
    if profile.test_loss is not None:
        axes.plot(profile.beta, profile.test_loss, label="test samples")
    if profile.best_single_train_loss is not None:
        axes.axhline(profile.best_single_train_loss, color="grey", linestyle=":", label="best single perceptron")
    axes.axvline(chosen_beta, color="black", linestyle="--", linewidth=1, label=f"chosen β = {chosen_beta:g}")
    axes.set(xscale="log", xlabel="β", ylabel="loss (share of samples wrong)", ylim=(0, None))
    axes.xaxis.set_major_formatter(ScalarFormatter())
    axes.set_title(title, parse_math=False)
    axes.grid(alpha=0.3)
    axes.legend()
    save_figure(figure, path)
