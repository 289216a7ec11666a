"""Columns that tell when a row was written. In a log they tell the classes apart, but only until the log ends."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from .cells import Column, is_missing

ENOUGH_SAMPLES = 20  # with fewer, a pattern in a column's values proves nothing
_TIME = r"\d{1,2}:\d\d(?::\d\d)?(?:[.,:]\d+)?(?: ?[ap]m)?(?: ?[a-z]{1,4})?(?: ?[+-]\d\d(?::?\d\d)?)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DATE = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?|\d\d?[- ][a-z]{3}[- ]\d\d(?:\d\d)?"
    rf"|(?:[a-z]{{3,9}},? )?(?:{_MONTH} \d\d?|\d\d?\.? {_MONTH}),? \d{{4}}"
)
_MOMENT = re.compile(rf"\[?(?:(?:{_DATE})(?:[t ,_]+{_TIME})?|{_TIME})\]?", re.IGNORECASE)
_STAMP_NAME = r"time ?stamp|date ?time|unix ?time|^(date|millis|micros)$"
_DATE_NAME = r"\b(date|fecha)\b|datum$|^(day|when|(created|updated|logged|recorded)( at| on)?)$"
_CLOCK_NAME = (
    r"time|zeit|时间|時間|время|\b(ts|t?stamp|date|epochs?|elapsed|clock|clk|rtc|utc|(sys)?ticks?|millis|micros|nanos"
    r"|(milli|micro|nano|[mnu])?sec(ond)?s?|temps|heure|hora|tiempo|tempo|tijd|tid)\b"
    r"|^(t|t?[mnuµ]?s|minutes?|hours?)( ([mnuµ]?s|min|h))?$"
)
_COUNTER_NAME = r"\b(index|idx|row|no|nr|sample|seq|sequence|counter|frame|packet)\b|^(number|record|scan|loop|i|n|)$"
# From 2000 to 2050: as a spreadsheet's days, as 20240131, and as Unix time in seconds down to nanoseconds.
_DATES = [(36_526, 54_789), (20_000_101, 20_500_101), *((0.946 * 1e3**n, 2.525 * 1e3**n) for n in range(3, 7))]


def is_clock(column: Column) -> bool:
    if not column.is_numeric:
        texts = [text for text in islice(column.texts, 200) if not is_missing(text)]
        return 2 * sum(bool(_MOMENT.fullmatch(text)) for text in texts) > len(texts)
    steps, shortest_run = _steps(column), 5 if _is_named(column, r"^(t|time)( \w{1,4})?$") else 10
    if _is_named(column, _STAMP_NAME) or (_is_named(column, _CLOCK_NAME) and _runs_on(steps, shortest_run)):
        return True
    least, most = (column.numbers().min(), column.numbers().max()) if len(steps) else (0, 0)
    may_be_dates = any(first <= least and most <= last for first, last in _DATES)
    is_dated = may_be_dates and _is_named(column, _DATE_NAME)
    if is_dated or len(steps) < ENOUGH_SAMPLES or not _runs_on(steps, shortest_run=25):
        return is_dated
    # With no name to go by, a clock differs from a sorted reading by its even steps, or by its size.
    is_even = np.isclose(steps, np.median(steps), 0.5, 0).mean() >= 0.8
    return bool((is_even or least > 1e7) if may_be_dates else is_even and (column.heading is None or least >= 1e9))


def counts_rows(column: Column) -> bool:
    steps = _steps(column)
    if _is_named(column, _COUNTER_NAME) and len(steps) > 1:
        return bool((steps == 1).all() or (np.mean(steps > 0) > 0.5 and _runs_on(steps, shortest_run=10)))
    is_counting = len(steps) + 1 >= ENOUGH_SAMPLES and np.mean(steps == 1) >= 0.9 and (steps > 0).all()
    return bool(is_counting and column.numbers()[0].is_integer())


def _is_named(column: Column, pattern: str) -> bool:
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.heading or ""))
    return bool(column.heading and re.search(pattern, " ".join(words).lower()))


def _steps(column: Column) -> NDArray[np.float64]:
    with suppress(ValueError):  # a column that nobody uses may have slips in it
        return np.diff(column.numbers().clip(-1e300, 1e300))
    return np.zeros(0)


def _runs_on(steps: NDArray[np.float64], shortest_run: int) -> bool:
    """Whether it moves one way, but for restarts. Some logs have their newest row first."""
    back, on = sorted([np.count_nonzero(steps < 0), np.count_nonzero(steps > 0)])
    return bool(on >= 4 and on + back >= shortest_run * back)


def read_clock(clocks: list[Column]) -> NDArray[np.float64]:
    """The finest of these clocks. 01/02 has its day first if that makes the log shorter."""
    clock = max(clocks, key=lambda column: len(column.texts))
    if clock.is_numeric:
        return clock.numbers()
    readings = [{text: _seconds(text.strip("[]"), day_first) for text in clock.texts} for day_first in (False, True)]
    clock.refuse(lambda text: np.isnan(readings[0][text]), "is not a date or a time; correct it, or delete the row")
    return min((np.array(list(reading.values())) for reading in readings), key=np.ptp)[clock.codes]


def _seconds(text: str, day_first: bool) -> float:
    """Since 1970, or for a time alone since midnight. ISO 8601 is tried first, since that is far faster."""
    from dateutil.parser import parse

    # 12:30.5 is minutes and seconds, and a third colon starts a fraction. A zone that has only a name counts as UTC.
    text = re.sub(r"^(?=\d\d?:\d\d[.,])", "0:", re.sub(r"(:\d\d:\d\d):", r"\1.", text))
    general = partial(parse, default=datetime(1970, 1, 1), tzinfos=lambda _, offset: offset)
    for read in (datetime.fromisoformat, partial(general, dayfirst=day_first and not text[:4].isdigit())):
        with suppress(ValueError, OverflowError):
            return (moment := read(text)).replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return np.nan
