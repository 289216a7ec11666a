"""CSV and TSV files: sound tables whose cells, rows, spelling, bytes and packing are then changed."""

import json

from fuzz.containers import gzipped
from fuzz.harness import Target
from fuzz.mutations import mutated, some
from fuzz.uses import check_samples, load_kernels, naming, use_data
from gibbs_ref import Columns, load_data

_KINDS = {
    "mass": lambda random, row: f"{random.uniform(-50, 5000):.{random.randint(0, 3)}f}",
    "count": lambda random, row: str(random.randint(-20, 99)),
    "site": lambda random, row: random.choice(["north", "São Tomé"]),
    "wet": lambda random, row: random.choice(["true", "FALSE"]),
    "id": lambda random, row: str(row),
    "row": lambda random, row: str(row + 1),
    "time": lambda random, row: str(10 * row),
    "when": lambda random, row: f"2024-01-{row % 28 + 1:02}",
}
_CATEGORIES = {"site": ("São Tomé", "north")}
_LABELS = [["oak", "élm"], ["0", "1", "2"], ["0.5", "1.5"], ["true", "false"], ["007", "7"]]
_CELLS = [
    *(
        "",
        " ",
        "NA",
        "?",
        "nan",
        "inf",
        "1e999",
        "1e308",
        "-1.79e308",
        "5e-324",
        "1_0",
        "0x10",
        "-0",
        "+",
        "1e",
        "9" * 400,
    ),
    *(
        "1,234",
        "1.234",
        "12,500",
        "1.234,5",
        "1 234",
        "1'234.5",
        "−５．１",
        "٣",
        "²",
        "½",
        "1.5 kg",
        "$3",
        "9:30",
        "=A1",
    ),
    *(
        '"',
        '""',
        '"a\nb"',
        '"1\n2"',
        '"\r"',
        "#",
        "# a",
        "\0",
        "a\0",
        "a\0b",
        "\x1a",
        "\ufeff",
        "\x1c1",
        "\x85",
        "\u2028",
    ),
    *("label", "y", "id", "a.1", "column 2", "Unnamed: 0", "sep=;", "True", "mass", "ß", "İ", "%s", "9007199254740993"),
]
# Long runs of whatever a pattern might try in many ways.
_RUNS = ["1", " ", "\t", ",", ";", '"', "1,", "111.", " 111", "a", "a ", "_id", "\u0301\u0316", "\n", "\0", " \t"]
_ENCODINGS = ["utf-8"] * 12 + ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_TOKENS = [bytes([byte]) for byte in b',;\t| "\n\r#.-\0\x81\xe9\xff'] + [b"\xff\xfe", b"\xef\xbb\xbf", b"\0\xd8"]


def _make(random):
    names = random.sample(list(_KINDS), random.choice([1, 1, 2, 3, 5]))
    labels, count = random.choice(_LABELS), random.choice([1, 2, 3, 4, 5, 6, 7, 22, 25] * 5 + [1100])
    rows = [[*(_KINDS[name](random, row) for name in names), random.choice(labels)] for row in range(count)]
    if random.random() < 0.75:
        rows.insert(0, [*names, random.choice(["label", "kind"])])
    for _ in some(random, 6) if random.random() < 0.8 else ():
        _change_rows(random, rows)
    content = _text(random, rows).encode(random.choice(_ENCODINGS), "replace")
    if random.random() < 0.2:
        content = mutated(random, content, _TOKENS)
    if random.random() < 0.05:
        content = gzipped(random, content)
    options = {
        "label": random.choice([None] * 30 + ["1", "2", "kind", "0", "²", "", "9" * 30]),
        "names": names if random.random() < 0.7 else None,
        "categories": [_CATEGORIES.get(name) for name in names],
        "text_labels": random.random() < 0.5,
        "skipped": random.choice([[], [], [], [0]]),
        "arrays": random.random() < 0.2,
    }
    return {"table.csv": content, "options.json": json.dumps(options).encode()}


def _change_rows(random, rows):
    at = random.choice([0, len(rows) - 1, random.randrange(len(rows))])
    column = random.randint(0, max(len(rows[at]) - 1, 0))
    match random.randrange(12):
        case 0:
            rows.insert(at, random.choice([[], ["Export, March"], ["# note"], list(rows[0]), [""] * len(rows[at])]))
        case 1:
            del rows[at][column:]
        case 2:
            rows[at].insert(column, random.choice(_CELLS))
        case 3:
            for row in rows:
                del row[column : column + 1]
        case 4:
            cells = random.sample(_CELLS, random.randint(1, 3))
            for row in rows[random.randint(0, 1) :]:
                row[column : column + random.randint(0, 1)] = [random.choice(cells)]
        case 5:
            rows[at] = [random.choice([str(place), random.choice(_CELLS)]) for place in range(len(rows[at]))]
        case 6 if random.random() < 0.2:
            run = random.choice(_RUNS) * random.choice([300, 5000, 60_000])
            rows[at][column : column + 1] = [random.choice(["", "1", "sep=;", "a"]) + run + random.choice(["", "!"])]
        case 7 if random.random() < 0.03 and len(rows) < 9 and sum(len(",".join(row)) for row in rows) < 500:
            rows[:] = [row * 500 for row in rows]
        case _:
            rows[at][column : column + 1] = [random.choice(_CELLS)]


def _text(random, rows):
    separator, end = random.choice([*",,,,;;\t| ", ", "]), random.choice(["\n", "\n", "\r\n", "\r", "\n\n"])
    mark, form = random.choice("....,"), random.choice(["{}"] * 5 + ['"{}"', " {} "])
    lines = [separator.join(form.format(cell.replace(".", mark)) for cell in row) for row in rows]
    return end.join([f"sep={separator}"] * (random.random() < 0.05) + lines) + random.choice([end, ""])


def _options(folder):
    return json.loads((folder / "options.json").read_text())


def _read_to_learn(folder):
    with naming("table.csv"):
        data = load_data(folder / "table.csv", label=_options(folder)["label"])
    use_data(data, folder)


def _read_for_a_model(folder):
    options = _options(folder)
    label, from_arrays = options.pop("label"), options.pop("arrays")
    position = len(options["categories"]) + len(options["skipped"])
    columns = Columns.from_json(options | {"label": options["names"] and "kind", "label_position": position})
    known = {"width": columns.width} if from_arrays else {"columns": columns}
    with naming("table.csv"):
        samples = load_data(folder / "table.csv", label=label, **known).train
    check_samples(samples)
    assert samples.x.shape[1] == columns.width


TO_LEARN = Target("table", _make, _read_to_learn, 300, 3000, load_kernels)
FOR_A_MODEL = Target("table-for-model", _make, _read_for_a_model, 400, 10_000)
