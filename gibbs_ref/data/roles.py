"""Which columns of a training table are features and which is the label, and the values that they give."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..encoders.indicators import samples_of
from ..errors import InputError, listed, shown
from ..spec import MAX_CLASSES, MAX_FEATURES
from .cells import BOOLEANS, JUDGED_TEXTS, Column, is_missing, is_value, loose, number
from .clocks import ENOUGH_SAMPLES, counts_rows, is_clock
from .matching import LABEL_NAMES, Schema, index_columns, usual_label
from .reading import check_size, log

MAX_CATEGORIES, _FEW_QUANTITIES, _FEW_FRACTIONS, _MANY_CLASSES = 1000, 10, 4, 20
_CODE = re.compile(r"[+-]?0\d.*|\d+[eE]\d+|[1-9]\d*,\d{3}")  # 007 and 2E1 would lose their spelling as numbers
_KEY_NAME = re.compile(r".*([ _.-](?i:id)|[a-z](Id|ID))")
# A number with a unit, a currency, a sign, brackets, a checksum or `x=`; but not the names P-12 or 1st.
_SPOILT_NUMBER = re.compile(
    r"(?:[^\w\s#]{0,3}|[A-Z]{1,2}[$€£¥₹]|[A-Z]{3} |\w{1,20} ?[=:]) ?(?!\d+(?:st|nd|rd|th)$)-?\d[\d,' \xa0\u202f]{0,30}"
    r"(?:\.\d{1,30}(?:,\d+)?)?(?:[^\s\d.][^\s\d]{0,11}\d?| [^\s\d]{1,12}\d?|\.|[*;]\S{1,8})?"
    r"|[^\W\d]{1,3} ?-?\d+[.,]\d+|[XYZxyz] ?-?\d+|0[xX][\da-fA-F]+"
)
# A reading among words, as in `Temperature 21.5`, `"ax": 512` or, from Arduino's monitor, `9:30:00.125 -> 512`.
_BURIED_NUMBER = re.compile(r"(?<![\d.])(?<!\d:)\d+\.\d+(?![\d.])|(?:\D[=:]|->) ?[+-]?\d+\W?$")


def fit_schema(
    table: list[Column], label: Column | None, text_labels: bool, ignore: list[Column], keep: list[Column] | None
) -> tuple[Schema, list[Column]]:
    """The schema of a training table, and its features. `keep` is None where the user has no such option."""
    offered = [column for column in table if column is not label and column not in ignore]
    features, indexes, source = {}, index_columns(table), table[0].source
    for column in offered:
        # A lone column that rises is a sweep of some quantity.
        is_trusted = column.categorical or (len(offered) == 1 and column.is_numeric and column not in indexes)
        if is_trusted or column in (keep or ()) or not (reason := why_useless(column, indexes)):
            features[column] = _categories(column)
        else:
            advice = f"; --keep {column.position + 1} learns from it" if keep is not None and column.is_numeric else ""
            log.warning("%s is left out: %s%s", column, reason, advice)
    if not features:
        raise InputError(f"{source} has no column to learn from")
    names = None if table[0].heading is None else tuple(column.name for column in features)
    skipped = tuple(at for at, column in enumerate(table) if column not in features and column is not label)
    label_name, label_position = (label.name if names else None, table.index(label)) if label else (None, None)
    schema = Schema(names, tuple(features.values()), label_name, text_labels, label_position, skipped)
    if schema.width > MAX_FEATURES:
        raise InputError(f"{source} has {schema.width:,} values a sample, and the limit is {MAX_FEATURES:,}")
    return schema, list(features)


def why_useless(column: Column, indexes: set[Column]) -> str | None:
    samples, is_key = len(column.rows), bool(_KEY_NAME.fullmatch(column.name))
    if column in indexes or (not column.is_numeric and is_clock(column)):
        return "it is an index" if column in indexes else "it holds dates or times"
    if column.is_numeric:
        is_key = is_key and not (column.numbers() % 1).any() and len(np.unique(column.numbers())) == samples > 2
        return "it numbers the rows" if is_key or counts_rows(column) else "it is a clock" if is_clock(column) else None
    texts = [text for text in list(column.texts)[:JUDGED_TEXTS] if not is_missing(text)]
    are_notes = (count := len(column.texts)) > MAX_CATEGORIES or (samples >= ENOUGH_SAMPLES and 2 * count > samples)
    spoilt = {text for text in texts if _SPOILT_NUMBER.fullmatch(text) or (are_notes and _BURIED_NUMBER.search(text))}
    # A few whole ones, such as 2WD and 4WD, are categories, and so are a few versions such as v1.2.
    many = len(spoilt) > min(_FEW_QUANTITIES, max(2, samples // 2))
    if not is_key and 2 * len(spoilt) > len(texts) and (many or any(re.match(r"\W*\d+[.,]\d", t) for t in spoilt)):
        cause = "is a number with a unit or other text beside it; keep only the number, or leave the column out"
        column.refuse(lambda text: text in spoilt and not number(text), cause)
    if are_notes:
        return f"with {count:,} different texts in {samples:,} rows, it holds names or notes, not categories"
    return None if any(column.texts) else "it is empty"


def _categories(column: Column) -> tuple[str, ...] | None:
    present = set() if column.is_numeric else {text.lower() for text in column.texts if not is_missing(text)}
    if column.is_numeric or (present and present <= set(BOOLEANS) and not column.categorical):
        return None
    log.info("%s is text, and each category becomes a feature: %s", column, listed(sorted(column.texts)))
    _warn_of_slips(column, "category")
    return tuple(sorted(column.texts))


def _warn_of_slips(column: Column, kind: str) -> None:
    if cell := column.first(is_missing) or (kind == "category" and not column.categorical and column.first(number)):
        log.warning("%s is read as a %s of its own", cell, kind)
    first = {loose(text).rstrip("."): text for text in reversed(column.texts)}
    if twins := [(text, other) for text in column.texts if (other := first[loose(text).rstrip(".")]) != text]:
        log.warning("%s is not the same %s as %s", column.first(twins[0][0].__eq__), kind, shown(twins[0][1]))


def matrix(schema: Schema, features: list[Column]) -> Any:
    cells = np.empty((len(features[0].rows), len(features)))
    for at, (column, categories) in enumerate(zip(features, schema.categories, strict=True)):
        known = {text: index for index, text in enumerate(categories or ())}
        cells[:, at] = np.array([known.get(t, -1) for t in column.texts])[column.codes] if known else column.numbers()
        if known and (cell := column.first((column.texts.keys() - known).__contains__)):
            note = "%s is a category that training never had; in %d of %d rows, all the features of this column are 0"
            log.warning(note, cell, (cells[:, at] < 0).sum(), len(cells))
    return samples_of(cells, tuple(len(categories or ()) for categories in schema.categories))


def training_label(among: list[Column], source: object) -> Column:
    """Without --label: the column with a usual name, or the last. It is refused unless it looks like labels."""
    if len(among) < 2 and not (among and among[0].position):
        raise InputError(f"{source} needs a column of features and one of labels, with , ; | or tabs between them")
    column = usual_label(among) or among[-1]
    samples, count, name = len(column.rows), len(column.texts), loose(column.name)
    names, values = {loose(other.name) for other in among}, [min(v.values()) for v in map(number, column.texts) if v]
    rivals = [other for other in among if not other.is_numeric and 1 < len(other.texts) < min(count, _MANY_CLASSES)]
    fractions, is_named = any(value % 1 for value in values), name in LABEL_NAMES[:-1]
    most = min(samples / 2, MAX_CLASSES) if fractions else samples if is_named else samples / 2
    if values and not is_named and (fractions or rivals or min(values) < -1):
        most = min(most, _MANY_CLASSES)
    is_axis = name in ("x", "y", "z") and {"x", "y"} <= names and ("z" in names or column is not among[-1])
    is_telling = samples >= ENOUGH_SAMPLES or (fractions and not is_named and count > _FEW_FRACTIONS)
    if (is_telling and count > most) or (is_axis and values and count > 2):
        cause = f"has {count:,} different values in {samples:,} rows, so it may hold measurements, not labels"
        example = min(rivals or among, key=lambda other: (len(other.texts) < 2, len(other.texts))).position + 1
        raise InputError(f"{column} {cause}; choose the label column, as in --label {example}")
    if name != "label":
        log.info("%s: the labels are in %s; --label chooses another", source, column.title)
    return column


def read_labels(column: Column, *, required: bool = True, as_text: bool = False) -> NDArray[Any] | None:
    """A label for each sample; or None if some lack one and they are not `required`."""
    texts = list(column.texts)
    # Among names, NA may be one more. Among numbers, it stands for a label that nobody knows.
    named = (as_text or not all(is_value(text) or is_missing(text) for text in texts)) and texts != ["?"]
    if gap := column.first(lambda text: not text or (not named and is_missing(text))):
        if required:
            raise InputError(f"{gap} marks a missing label; fill it in, delete the row, or give --label another column")
        (log.warning if texts[1:] else log.info)("%s marks a missing label, so the file is read without labels", gap)
        return None
    if not as_text and all(text.lower() in BOOLEANS for text in texts):
        return np.array([BOOLEANS[text.lower()] for text in texts])[column.codes]
    found = [number(text) for text in texts if not as_text and not _CODE.fullmatch(text)]
    values = [readings.get(column.table_mark or ".", min(readings.values())) for readings in found if readings]
    fractions = [value for value in values if value % 1]  # 1 and 1.0 are one class, but 1.1 and 1.10 are two
    if len(values) == len(texts) and max(map(abs, values)) < 2**53 and len(set(fractions)) == len(fractions):
        return np.array(values)[column.codes]
    _warn_of_slips(column, "class")
    check_size(column, 4 * max(map(len, texts)) * len(column.rows))
    return np.array(texts)[column.codes]
