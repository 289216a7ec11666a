"""For a model of one number, the row `-20,2` may be that number, or -20 and a second cell."""

import logging
import re

from gibbs_ref.errors import InputError

from ..columns import Columns
from .cells import clean, loose, shown
from .header import LABEL_NAMES, Row

_SPLIT_NUMBER = re.compile(r"[+\-−]?\d+,\d+")
# In so many rows, tenths would not all be 0 or 1.
_ENOUGH_ROWS = 5
_ADVICE = "start the file with the line 'sep=;' if its commas are decimal marks, or 'sep=,' if they separate cells"

_log = logging.getLogger(__name__)


def check_decimal_commas(
    header: Row | None, samples: list[Row], lines: list[str], known: Columns, source: object
) -> None:
    """Warn of rows that were split at a comma if little speaks for that, and refuse them if more is against it."""
    # The lines themselves, since quotes, or a space after the comma, show a separator.
    if sum(bool(_SPLIT_NUMBER.fullmatch(clean(line))) for line in lines) < len(samples):
        return
    seconds = {row.at(1) for row in samples}
    if seconds <= {"0", "1"} and len(samples) >= _ENOUGH_ROWS:
        return
    if header and {loose(name) for name in (*LABEL_NAMES, known.label) if name} & set(map(loose, header.cells)):
        return
    doubt = f"{source}: row {samples[0].place}: {shown(','.join(samples[0].cells))} may be one number, or a number and "
    doubt += "a label" if header is None else "another cell"
    # A label is seldom long, and in the one name "Temperature, °C" a space follows the comma.
    if ", " in lines[header.place - 1] if header else any(len(cell) > 1 for cell in seconds):
        raise InputError(f"{doubt}; {_ADVICE}")
    _log.warning("%s, and is read as two cells; %s", doubt, _ADVICE)
