"""The folder of `fit --report`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from gibbs_ref import Dataset, InputError
from gibbs_ref.files import MAKER, write_text

from ..outputs import PICTURE, check_output, starting_with
from .confusion import Confusion

_TEXT_NAME, _PICTURE_NAME = "confusion.txt", "confusion.png"
_OPENING = f"{MAKER}: a report of `gibbs fit`."
_TEXT = starting_with("a report that gibbs wrote", _OPENING)


def check_report_folder(options: Namespace) -> None:
    if (folder := options.report) is None:
        return
    for path, kind in [(folder / _TEXT_NAME, _TEXT), (folder / _PICTURE_NAME, PICTURE)]:
        check_output(options, path, kind, options.data, options.test, options.like, options.resume)
        if options.output and _overlap(path.resolve(), options.output.resolve()):
            raise InputError(f"the model {options.output} is in the way of the report's {path}; choose another name")


def _overlap(one: Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)


def check_report_data(options: Namespace, data: Dataset) -> None:
    if options.report and (data.test is None or data.test.y is None):
        raise InputError("--report needs test samples with labels; give either --holdout 0.25, or --test with labels")


def write_report(confusion: Confusion, folder: Path) -> str:
    """Returns the files' names."""
    from .picture import draw_confusion  # Matplotlib is slow to import

    write_text(folder / _TEXT_NAME, report_text(confusion))
    draw_confusion(confusion, folder / _PICTURE_NAME)
    return f"{folder / _TEXT_NAME}, {folder / _PICTURE_NAME}"


def report_text(confusion: Confusion) -> str:
    """Labels come last in a row, and the columns go by number, so a label of any width leaves the tables straight."""
    names, rows, numbers = confusion.row_names, confusion.rows.tolist(), list(range(len(confusion.labels)))
    by_class = [
        [number, sum(rows[number]), *("-" if share is None else f"{share:.4f}" for share in shares), names[number]]
        for number, shares in enumerate(zip(confusion.recall, confusion.precision, strict=True))
    ]
    matrix = [[number, *row, name] for number, row, name in zip([*numbers, "-"], rows, names, strict=False)]
    parts = [
        _OPENING,
        f"{confusion.headline}.",
        "Recall is the share of a class's samples that were found. Precision is the share of its predictions that\n"
        "were right.",
        _table([["class", "samples", "recall", "precision", "label"], *by_class]),
        "The confusion matrix has a row for each true class, and a column for each predicted class.",
        _table([["class", *numbers, "label"], *matrix]),
    ]
    return "\n\n".join(parts) + "\n"


def _table(rows: list[list[Any]]) -> str:
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    widths[-1] = 0
    return "\n".join("  ".join(map(str.rjust, map(str, row), widths)) for row in rows)
