"""CSV and TSV files to learn from."""

import csv
import gzip
import io
import itertools
import logging
import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gibbs_ref import InputError, load_data
from gibbs_ref.data import Columns, grid, is_table, reading

CLEAN = """\
length,mass,site,wet,kind
5.1,1234.5,north,true,oak
4.9,-0.25,São Tomé,false,ash
6.25,17,north,false,oak
7,2.5,São Tomé,true,élm
"""
X = [[5.1, 1234.5, 0, 1, 1], [4.9, -0.25, 1, 0, 0], [6.25, 17, 0, 1, 0], [7, 2.5, 1, 0, 1]]
Y = ["oak", "ash", "oak", "élm"]
COLUMNS = Columns(("length", "mass", "site", "wet"), (None, None, ("São Tomé", "north"), None), "kind", True)
HEADER, BODY = CLEAN.split("\n", 1)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path, caplog):
    caplog.set_level(logging.INFO)

    def read(content, name="t.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_data(tmp_path / name, **options).train

    return read


def each_line(change, text=CLEAN):
    return "".join(change(line) + "\n" for line in text.splitlines())


def quoted(line, separator=","):
    return separator.join(f'"{cell}"' for cell in line.split(","))


def with_first_column(name, cells):
    return "".join(f"{cell},{line}\n" for cell, line in zip([name, *cells], CLEAN.splitlines(), strict=True))


FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", " | "),
    "spaces": each_line(lambda line: quoted(line, "   ")),
    "decimal commas": GERMAN,
    "decimal commas and tabs": GERMAN.replace(";", "\t"),
    "quoted decimal commas": each_line(lambda line: quoted(line).replace(".", ",")),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "thousands points": GERMAN.replace("1234,5", "1.234,5"),
    "thousands spaces": GERMAN.replace("1234,5", "1\u202f234,5"),
    "thousands apostrophes": CLEAN.replace("1234.5", "1'234.5"),
    "spellings": CLEAN.replace("-0.25", "−.25").replace("17", "+1.7E1").replace("true", "TRUE").replace("5.1", "５.１"),
    "sep line": "sep=;\r\n" + GERMAN,
    "sep line of a rare kind": "sep=~\n" + CLEAN.replace(",", "~"),
    **{name: CLEAN.encode(name) for name in ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]},
    "separate accents": unicodedata.normalize("NFD", CLEAN[:70]) + CLEAN[70:],
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "end of file mark": CLEAN + "\x1a",
    "gzip": gzip.compress(GERMAN.encode("utf-16")),
    "title": "Trees of 2024\n\n" + CLEAN,
    "title with commas": "Trees, north, south\n" + GERMAN,
    "title from a spreadsheet": "Trees,,,,\n,,,,\nRows,4,,,\n" + CLEAN,
    "many details": "Setting,3\n" * 8 + CLEAN,
    "comments": "# one, two, three, four, five\n# by me\n" + CLEAN,
    "commented header": "# made with NumPy\n# " + CLEAN,
    "group names": "size,,place,,\n" + CLEAN,
    "empty rows": "\n \n" + CLEAN.replace("\n", "\n\n,,,,\n , ,\n"),
    "trailing separators": each_line(lambda line: line + ",,"),
    "trailing separators in samples": HEADER + "\n" + each_line(lambda line: line + ",", BODY),
    "trailing separator in the header": HEADER + ",\n" + BODY,
    "margin": each_line(lambda line: "," + line),
    "blank columns": CLEAN.replace(",", ",,"),
    "quoted": each_line(quoted),
    "padded": CLEAN.replace(",", " ,  "),
    "quoted and padded": each_line(lambda line: quoted(line, " , ")),
    "pandas index": with_first_column("", [7, 3, 3, 9]),
    "pandas index saved twice": with_first_column("Unnamed: 0", range(4)),
    "id": with_first_column("ID", ["a1", 2, 3, 4]),
    "key": with_first_column("tree_id", [40, 17, 23, 5]),
    "row numbers": with_first_column("#", range(1, 5)),
    "row names from R": with_first_column("", range(1, 5)).removeprefix(","),
    "dates": with_first_column("when", ["2024-01-02 10:00"] * 4),
    "empty column": with_first_column("notes", [""] * 4),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_result(read, form):
    samples = read(FORMS[form])
    assert (samples.x.tolist(), samples.y.tolist(), samples.columns) == (X, Y, COLUMNS)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_suits_a_model(read, form):
    samples = read(FORMS[form], columns=COLUMNS)
    assert (samples.x.tolist(), samples.y.tolist()) == (X, Y)


@pytest.mark.parametrize("name", ["t.tsv", "T.CSV", "t.txt", "t.tab", "t.data", "t.csv.gz", "t.test", "t.log", "t"])
def test_names_of_tables(read, tmp_path, name):
    assert read(CLEAN, name).x.tolist() == X
    assert is_table(tmp_path / name) and not is_table(tmp_path) and not is_table("digits")


@pytest.mark.parametrize("text", [BODY, "Trees\n" + BODY, "# a, b\n" + BODY, GERMAN.split("\n", 1)[1]])
def test_no_header(read, caplog, text):
    samples = read(text)
    assert (samples.x.tolist(), samples.y.tolist(), samples.columns.names) == (X, Y, None)
    assert "has no header: row" in caplog.text


@pytest.mark.parametrize(
    ("form", "note"),
    [
        ("title", "row 1 is above the table, and is skipped: 'Trees of 2024'"),
        ("pandas index", "column 1 is left out: it is an index"),
        ("key", "column 'tree_id' is left out: it numbers the rows"),
        ("dates", "column 'when' is left out: it holds dates or times"),
        ("empty column", "column 'notes' is left out: it is empty"),
        ("cp1252", "is not UTF-8, so it is read as Windows-1252"),
        ("clean", "the labels are in column 'kind'"),
        ("clean", "column 'site' is text, and each category becomes a feature: 'São Tomé', 'north'"),
    ],
)
def test_what_is_skipped_or_chosen_is_said(read, caplog, form, note):
    read(FORMS[form])
    assert note in caplog.text


READINGS = "1.5,2.5,a\n1.25,2.75,b\n" * 3


@pytest.mark.parametrize(
    ("first", "names"),
    [
        ("0,1,2", ("0", "1")),
        ("0,1,label", ("0", "1")),
        ("400,410,species", ("400", "410")),
        ("age,2020,class", ("age", "2020")),
        ("a,a,b", ("a", "a.1")),
        ("a,,c", ("a", "column 2")),
        ("1.5,2.5,rare", None),
        ("0,1,a", None),
    ],
)
def test_header_or_sample(read, first, names):
    samples = read(f"{first}\n{READINGS}")
    assert (samples.columns.names, len(samples)) == (names, 6 if names else 7)


def test_a_class_may_be_called_y(read):
    assert read("1,2,y\n3,4,n\n").y.tolist() == ["y", "n"]


@pytest.mark.parametrize("header", ["", "colour,size,fruit\n", "Fruit\ncolour,size,fruit\n"])
def test_a_table_of_text_alone(read, header):
    samples = read(header + "red,big,apple\nred,small,cherry\ngreen,big,apple\n")
    assert samples.x.tolist() == [[0, 1, 1, 0], [0, 1, 0, 1], [1, 0, 1, 0]]


@pytest.mark.parametrize(
    ("text", "x"),
    [
        ("a,y\n1.234,0\n2.500,1\n", [[1.234], [2.5]]),
        ("a;y\n1,234;0\n2,500;1\n", [[1.234], [2.5]]),
        ("a;y\n1.234;0\n2.5;1\n", [[1.234], [2.5]]),
        ("a;b;y\n1.001;0,5;0\n987;1;1\n", [[1001, 0.5], [987, 1]]),
        ('a,b,y\n"1,001",0.5,0\n987,1,1\n', [[1001, 0.5], [987, 1]]),
        ("a\ty\n1,234\t0\n1,000,000\t1\n", [[1234], [1e6]]),
        ("1,5;a\n2,5;b\n", [[1.5], [2.5]]),
        ("1 2.5 0\n3  4 1\n", [[1, 2.5], [3, 4]]),
        ("tags,a,y\np;q,1,0\np;r,2,1\n", [[1, 0, 1], [0, 1, 2]]),
        ('note,a,y\n"two\nlines, ""quoted""",1,0\nx,2,1\n', [[1, 0, 1], [0, 1, 2]]),
        ("host,y\n10.0.0.1,0\n10.0.0.2,1\n", [[1, 0], [0, 1]]),
        ("2019,2020,outcome\n1,3000,0\n3000,1,1\n", [[1, 3000], [3000, 1]]),
        ("10,20,30,40,50,kind\n" + "0,99,0,99,0,a\n99,0,99,0,99,b\n" * 3, [[0, 99, 0, 99, 0], [99, 0, 99, 0, 99]] * 3),
        ("Export, March\n\n1,5|0\n2,5|1\n", [[1.5], [2.5]]),
        ("Export, March\n1,5;0\n2,5;1\n", [[1.5], [2.5]]),
        ("Export, March\n\n1,2,a\n3,4,b\n", [[1, 2], [3, 4]]),
        ("By;me\nRows;2\n\nv;kind\n5;0\n6;1\n", [[5], [6]]),
        ("# one, two\n# three\n5,0\n6,1\n", [[5], [6]]),
        (",site,kind\n0,p,a\n1,q,b\n2,p,a\n", [[1, 0], [0, 1], [1, 0]]),
        ("Rate,50\na,b,kind\n1,2,0\n3,4,1\n", [[1, 2], [3, 4]]),
        ("Run 3\na b kind\n1 2 0\n3 4 1\n", [[1, 2], [3, 4]]),
        ("a\ty\n12.500\t0\n0\t1\n", [[12.5], [0]]),
        ("a;b;y\n12,500;0,5;0\n0;1;1\n", [[12.5, 0.5], [0, 1]]),
        ("drive,y\n2WD,0\n4WD,1\n", [[1, 0], [0, 1]]),
        ("#f00,1,a\n#0f0,2,b\n#f00,3,b\n", [[0, 1, 1], [1, 0, 2], [0, 1, 3]]),
    ],
)
def test_evidence_decides(read, text, x):
    assert read(text).x.tolist() == x


@pytest.mark.parametrize(("cells", "x"), [(["987.00", "12.50"], [987, 12.5]), (["987,0000", "1,2340"], [987, 1.234])])
def test_the_advice_on_a_doubtful_mark_works(read, cells, x):
    assert read("a\ty\n{}\t0\n{}\t1\n".format(*cells)).x.ravel().tolist() == x


def test_utf8_is_not_taken_for_the_likelier_prose(read):
    symbols = ["°C", "±", "½", "€", "m/s²", "Ω"]
    for first, second in itertools.permutations(symbols, 2):
        assert read(f"a,label\n1,{first}\n2,{second}\n").y.tolist() == [first, second]


def test_evidence_may_come_after_many_chunks(read):
    samples = read("a;y\n" + "1.234;0\n" * 70_000 + "0,5;1\n")
    assert (set(samples.x[:-1, 0]), samples.x[-1, 0]) == ({1234}, 0.5)


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["1", "1.0", "+2", "-3.000e+00"], [1, 1, 2, -3]),
        (["0.5", "2"], [0.5, 2.0]),
        (["TRUE", "false"], [True, False]),
        (["007", "7"], ["007", "7"]),
        (["1.1", "1.10"], ["1.1", "1.10"]),
        (["2E1", "20"], ["2E1", "20"]),
        (["9007199254740993", "9007199254740992"], ["9007199254740993", "9007199254740992"]),
        (["NA", "EU", "None"], ["NA", "EU", "None"]),
        (["1.0", "other"], ["1.0", "other"]),
    ],
)
def test_labels(read, cells, labels):
    assert repr(read("a,label\n" + "".join(f"1,{cell}\n" for cell in cells)).y.tolist()) == repr(labels)


@pytest.mark.parametrize(
    ("header", "label", "column"),
    [
        ("a,b,c\n", None, 3),
        ("a, Target ,c\n", None, 2),
        ("CLASS,y,c\n", None, 1),
        ("a,b,label\n", "B", 2),
        ("a,b,label\n", "1", 1),
        ("", "2", 2),
    ],
)
def test_the_label_column(read, header, label, column):
    samples = read(header + "1,2,3\n1,2,3\n", label=label)
    assert (samples.y.tolist(), samples.x[0].tolist()) == ([column] * 2, [n for n in (1, 2, 3) if n != column])


def test_doubtful_texts_are_kept_and_named(read, caplog):
    samples = read("site,a,label\nnorth,1,NA\nNorth,2,EU\n,3,EU\n")
    assert samples.columns.categories[0] == ("", "North", "north")
    assert "row 3, column 'site': 'North' is not the same category as 'north'" in caplog.text
    assert "row 4, column 'site': an empty cell is read as a category of its own" in caplog.text
    assert "row 2, column 'label': 'NA' is read as a class of its own" in caplog.text


def test_names_are_not_categories(read, caplog):
    samples = read("who,a,y\n" + "".join(f"person {n},{n % 7},{n % 2}\n" for n in range(30)))
    assert samples.x.tolist() == [[n % 7] for n in range(30)]
    assert "column 'who' is left out: with 30 different texts in 30 rows" in caplog.text


OLD_WORKBOOK = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(504)
BAD_TABLES = {
    "nothing": ("\n,,\n", " is empty"),
    "header alone": (HEADER, " has no samples"),
    "one column": ("Dear reader\nthis is prose\n", "label"),
    "empty cell": (CLEAN.replace("4.9", ""), ": row 3, column 'length': an empty cell marks a missing value"),
    "rows are counted as shown": ("T\n\n" + CLEAN.replace("4.9", "NaN"), ": row 5, column 'length': 'NaN' marks a"),
    "infinity": (CLEAN.replace("4.9", "1e999"), ": row 3, column 'length': '1e999' is not a finite number"),
    "word": (CLEAN.replace("4.9", "ca. 5"), ": row 3, column 'length': 'ca. 5' is not a finite number"),
    "underscore": (CLEAN.replace("4.9", "4_9"), ": row 3, column 'length': '4_9' is not a finite"),
    "mostly missing": ("a,b,y\n" + "?,1,0\n" * 40_000 + "1,1,1\n", ": row 2, column 'a': '\\?' marks a missing"),
    "late word": ("a,y\n" + "1,0\n" * 70_000 + "x,1\n", ": row 70002, column 'a': 'x' is not a finite"),
    "missing truth": (CLEAN.replace("false", "", 1), ": row 3, column 'wet': an empty cell marks a missing value"),
    "first sample has a gap": (BODY.replace("5.1", ""), ": row 1, column 1: an empty cell marks a missing value"),
    "first sample has a word": (BODY.replace("5.1", "x"), ": row 1, column 1: 'x' is not a finite"),
    "first sample has a word and a gap": (BODY.replace("5.1,1234.5", "x,"), ": row 1, column 1: 'x' is not a finite"),
    "first sample is all words": ("x,a\n1,a\n2,b\n", ": row 1, column 1: 'x' is not a finite"),
    "first sample is short": ("1,2\n" + BODY, ": row 1 .* has 2 cells, and the table has 5 columns"),
    "units row": (f"{HEADER}\ncm,kg,,,\n{BODY}", ": row 2 .*'cm', 'kg'.* has no numbers.* row of units"),
    "units": ("a,y\n1.5 kg,0\n2 kg,1\n", ": row 2, column 'a': '1.5 kg' is a number with a unit"),
    "prices": ("a,b,y\n$1,1,0\n$2,1,1\n$3,1,1\n", ": row 2, column 'a': '\\$1' is a number with a unit"),
    "short row": (CLEAN.replace(",ash", ""), ": row 3 .* has 4 cells, and the table has 5 columns; complete it"),
    "long row": (CLEAN.replace("4.9", "4,9"), ": row 3 .* has 6 cells, and the table has 5 columns; put quotes"),
    "footer": (CLEAN + "The end\n", r": row 6 \('The end'\) has 1 cell,"),
    "joined files": (CLEAN + CLEAN, ": row 6 repeats the header"),
    "open quote": (CLEAN.replace("ash", '"ash'), ": row 3: a quote opens and is not closed"),
    "open quote in a long file": ('a,y\n1,a\n1,"b\n' + "1,a\n" * 50_000, ": row 3: field larger .* quote not closed"),
    "stray cell": ("a,,y\n" + "1,,0\n" * 2000 + "1,x,0\n", ": row 2002, column 2: 'x' is in a column that has no"),
    "thousands or fraction": ("a\ty\n1,234\t0\n987\t1\n", ": row 2, column 'a': '1,234' may be a fraction or"),
    "points between semicolons": ("a;y\n987;0\n1.234;1\n", ": row 3, column 'a': '1.234' may be a fraction or"),
    "thousands among fractions": ("a;b;y\n3;0,5;0\n12,000;1;1\n", ": row 3, column 'a': '12,000' may be a fraction"),
    "a padded point": ("a\ty\n987\t0\n12.500\t1\n", ": row 3, column 'a': '12.500' may be a fraction or"),
    "two marks": ("a;y\n1.5;0\n2,5;1\n", ": row 3, column 'a': '2,5' needs the decimal mark '.', as above"),
    "no label": (CLEAN.replace("ash", ""), ": row 3, column 'kind': an empty cell marks a missing label"),
    "NA among numbers": ("a,y\n1,0\n2,NA\n3,1\n", ": row 3, column 'y': 'NA' marks a missing label"),
    "two labels": ("label,a,label\n1,2,3\n", " has more than one column named 'label'"),
    "no features": ("id,y\n1,0\n2,1\n", " has no column to learn from"),
    "header or sample": ("a,b\nc,d\ne,f\n", r": row 1 \('a', 'b'\) may be a header or a sample"),
    "name or class": ("7,3,outcome\n1,2,0\n3,4,1\n", r": row 1 .* may be a header or a sample"),
    "mixed encodings": (CLEAN.encode() + b"1,2,\xe9,true,oak\n", ": line 6 is not UTF-8 text; delete it"),
    "another script": ("a,y\n1,покой\n2,бег\n".encode("cp1251"), ": line 2 is not UTF-8 text; .* as CSV in UTF-8"),
    "unwritten end of a log": (CLEAN.encode() + bytes(400), ": line 6 is not UTF-8 text; delete it"),
    "cut utf-16": (CLEAN.encode("utf-16")[:-1], ": line 5 is not UTF-16 text"),
    "cut gzip": (gzip.compress(CLEAN.encode())[:-9], " is a damaged gzip file"),
    "binary": (bytes(range(256)), ": line 1 is not UTF-8 text"),
    "renamed workbook": (OLD_WORKBOOK, ": line 1 is not UTF-8 text; .* save the table as CSV"),
    "short header": ("a,label\n0,1.5,p\n1,2.5,q\n", ": row 1 .* may be a title or a header"),
    "few measurements": ("".join(f"{'pq'[n % 2]},1,{n}.5\n" for n in range(8)), " measurements, .* as in --label 1"),
    "endless line": (gzip.compress(b"1," * 3_000_000), ": line 1 has more than 4,194,304 characters"),
}


@pytest.mark.parametrize("fault", BAD_TABLES)
def test_a_bad_table(read, fault):
    content, message = BAD_TABLES[fault]
    with pytest.raises(InputError, match=rf"t\.csv.*{message}"):
        read(content)


@pytest.mark.parametrize(
    ("text", "message"),
    [(CLEAN, "give one of 'length', 'mass'"), (BODY, "give one of '1', '2', '3', '4', '5'")],
)
def test_a_label_column_that_is_not_there(read, text, message):
    with pytest.raises(InputError, match=f"has no column '6' for --label; {message}"):
        read(text, label="6")


@pytest.mark.parametrize(
    ("module", "values", "message"),
    [
        (reading, {"MAX_BYTES": 1000}, "and the limit is"),
        (reading, {"_HARMLESS_BYTES": 1000}, "unpacks to more than 500 times its size"),
        (reading, {"MAX_LINES": 1000}, "has more than 1,000 lines"),
        (grid, {"MAX_COLUMNS": 1}, "has 2 columns, and the limit is 1"),
    ],
)
def test_limits(read, monkeypatch, module, values, message):
    for name, value in values.items():
        monkeypatch.setattr(module, name, value)
    with pytest.raises(InputError, match=message):
        read(gzip.compress(b"1,0\n" * 500_000))


@given(
    x=st.lists(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=2), min_size=1),
    separator=st.sampled_from(",;\t|"),
    mark=st.sampled_from(".,"),
    quoting=st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    header=st.booleans(),
)
def test_numbers_come_back_exactly(tmp_path_factory, x, separator, mark, quoting, header):
    x = [*x, [0.5, 0.25]]
    text, path = io.StringIO(), tmp_path_factory.getbasetemp() / "numbers.csv"
    rows = [[*(repr(value).replace(".", mark) for value in row), "a"] for row in x]
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([["p", "q", "r"]] * header + rows)
    path.write_bytes(text.getvalue().encode())
    assert load_data(path).train.x.tolist() == x


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*',,,;\t "#\n\n\n\r.-\0', "1", "2.5", "1,234", "a", "y", "id", "NA", "true"])))
def test_nothing_crashes(tmp_path_factory, parts):
    path = tmp_path_factory.getbasetemp() / "anything.csv"
    path.write_bytes("".join(parts).encode())
    for options in ({}, {"label": "1"}, {"width": 1}, {"columns": Columns(("a",), (("a", "y"),), "y")}):
        try:
            assert np.isfinite(load_data(path, **options).train.x).all()
        except InputError as error:
            assert path.name in str(error)


def test_quoted_cells_may_be_padded_with_tabs(read):
    samples = read(each_line(lambda line: "\t" + quoted(line, ",\t")))
    assert (samples.x.tolist(), samples.y.tolist(), samples.columns) == (X, Y, COLUMNS)


@pytest.mark.parametrize("moment", ["Jan {}, 2024", "{} January 2024", "Monday, March {}, 2024 9:30 AM", "00:0{}.5"])
def test_dates_in_words_are_not_categories(read, moment, caplog):
    samples = read("when,a,y\n" + "".join(f'"{moment.format(day)}",5,{day}\n' for day in (1, 1, 2, 2)))
    assert samples.x.tolist() == [[5]] * 4
    assert "column 'when' is left out: it holds dates or times" in caplog.text


@pytest.mark.parametrize(("header", "column"), [("activity,x,y,z", "z"), ("activity,a,b,c", "c")])
def test_measurements_are_not_taken_for_labels(read, header, column):
    text = header + "\n" + "".join(f"{'walk' if n % 2 else 'run'},0.5,{n}.5,{n}.25\n" for n in range(30))
    with pytest.raises(InputError, match=f"column '{column}' has 30 different values in 30 rows.* as in --label 1"):
        read(text)
    assert read(text, label="1").x[3].tolist() == [0.5, 3.5, 3.25]
    assert len(set(read(text, label=column).y)) == 30


def test_a_last_column_of_rare_notes_asks_for_the_label_column(read):
    with pytest.raises(InputError, match=r"row 2, column 'notes': .* missing label; .* give --label another column"):
        read("a,state,notes\n1,on,\n2,off,reset\n3,on,\n")


@pytest.mark.parametrize("separator", ",\t| ")
def test_readings_with_three_decimals(read, separator):
    text = "a,b,label\n12.500,987,0\n1.250,12,1\n10.000,3,1\n".replace(",", separator)
    assert read(text).x.tolist() == [[12.5, 987], [1.25, 12], [10, 3]]


@pytest.mark.parametrize("title", ["Sensor log", "Accelerometer test data", "Log of 2024-01-05", "Data from the field"])
def test_a_title_does_not_pass_for_names_between_spaces(read, title):
    rows = "1.5 2.5 a\n3.5 4.5 b\n"
    with pytest.raises(InputError, match=r"row 1 .* may be a title or a header; delete a title"):
        read(f"{title}\n{rows}")
    for header in ("", "Height mass label\n", f"{title}\nHeight mass label\n", "Height Mass Kind\n", "log from kind\n"):
        assert read(header + rows).x.tolist() == [[1.5, 2.5], [3.5, 4.5]]


@pytest.mark.parametrize(("name", "content"), [("t.xls", OLD_WORKBOOK), ("t.XLSX", b"PK\5\6" + bytes(18))])
def test_a_workbook_is_named(read, name, content):
    with pytest.raises(InputError, match="is a spreadsheet's workbook; save it as CSV"):
        read(content, name)
