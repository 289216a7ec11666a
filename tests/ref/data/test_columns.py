"""Tables and frames matched to the columns that a model learned from."""

import json
import logging
import subprocess
import sys

import numpy as np
import pytest

from gibbs_ref import InputError, Samples, load_data
from gibbs_ref.data import Columns, is_frame

TRAIN = "a,site,b,kind\n1,north,2,oak\n3,west,4,ash\n5,north,6,oak\n"
COLUMNS = Columns(("a", "site", "b"), (None, ("north", "west"), None), "kind", True, 3)


@pytest.fixture
def read(tmp_path, caplog):
    caplog.set_level(logging.INFO)

    def read(text, **options):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return load_data(tmp_path / "t.csv", **options).train

    return read


@pytest.fixture
def pandas():
    return pytest.importorskip("pandas")


def values(samples):
    return samples.x.tolist(), None if samples.y is None else samples.y.tolist()


def test_json_both_ways(read):
    columns = read("kind,id,a,site\noak,1,2,north\nash,2,3,west\n", label="kind").columns
    content = json.loads(json.dumps(columns.to_json()))
    assert content == {
        "names": ["a", "site"],
        "categories": [None, ["north", "west"]],
        "label": "kind",
        "text_labels": True,
        "label_position": 0,
        "skipped": [1],
    }
    assert vars(Columns.from_json(content)) == vars(columns)
    assert (len(columns), columns.width) == (2, 3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"more": 1}, "must be an object with the keys names, categories"),
        ({"names": "abc"}, "need different names"),
        ({"names": ["a", "a", "b"]}, "need different names"),
        ({"names": ["a", "b"]}, "need different names"),
        ({"names": [{}, 1, 2]}, "need different names"),
        ({"categories": []}, "different texts as its categories"),
        ({"categories": [None, [], None]}, "different texts as its categories"),
        ({"label": "a"}, "need different names"),
        ({"text_labels": 1}, "'text_labels' true or false"),
        ({"label_position": 4}, "must be different places in the table"),
        ({"skipped": [3]}, "must be different places in the table"),
        ({"skipped": [{}]}, "must be different places in the table"),
    ],
)
def test_damaged_json(change, message):
    with pytest.raises(InputError, match=message):
        Columns.from_json(COLUMNS.to_json() | change)


def test_samples_keep_their_columns(read):
    samples = read(TRAIN)
    assert samples.take(slice(1)).columns == Samples.checked(samples.x, columns=COLUMNS).columns == COLUMNS
    with pytest.raises(InputError, match="a sample has 2 values, and its columns make 4"):
        Samples.checked(np.eye(2), columns=COLUMNS)


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("kind,b,a,site\nash,8,7,west\n", ["ash"]),
        ("B,Site , A\n8,west,7\n", None),
        ("Today\n,b,note,site,a\n0,8,,west,7\n", None),
        ("a,site,b,kind\n7,west,8,\n", None),
        ("a,site,b,kind\n7,west,8,?\n", None),
        ("a,site,b,kind\n7,west,8,1.10\n", ["1.10"]),
        ("7,west,8\n", None),
        ("7,west,8,NA\n", ["NA"]),
    ],
)
def test_one_sample_for_a_model(read, text, labels):
    assert values(read(text, columns=COLUMNS)) == ([[7, 0, 1, 8]], labels)


def test_extra_columns_new_categories_and_gaps_in_labels_are_said(read, caplog):
    samples = read("a,site,b,note,kind\n1,north,2,x,oak\n3,east,4,x,\n", columns=COLUMNS)
    assert values(samples) == ([[1, 1, 0, 2], [3, 0, 0, 4]], None)
    assert "the model does not use 'note'" in caplog.text
    assert "row 3, column 'site': 'east' is a category that training never had; in 1 of 2 rows" in caplog.text
    assert (
        "row 3, column 'kind': an empty cell marks a missing label, so the file is read without labels" in caplog.text
    )


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("site,c\nwest,1\n", {}, "lacks the columns 'a', 'b', which the model needs; it has 'site', 'c'"),
        ("a,site,b\nx,west,1\n", {}, "row 2, column 'a': 'x' is not a finite number"),
        ("a,site,b\n,west,\n", {}, "row 2, column 'a': an empty cell marks a missing value"),
        ("1,west\n", {}, "has 2 columns, and the model needs 3, or one more with the label"),
        ("a,SITE,Site,b\n1,x,x,2\n", {}, "'site' may be any of 'SITE', 'Site'"),
        ("a,site,a,b\n1,x,3,2\n", {}, "more than one column named 'a'"),
        (TRAIN, {"label": "a"}, "column 'a' is a feature of the model"),
    ],
)
def test_a_table_that_does_not_suit(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, columns=COLUMNS, **options)


@pytest.mark.parametrize(
    ("train", "label", "text", "expected"),
    [
        ("oak,1,2\nash,3,4\n", "1", "ash,5,6\n", ([[5, 6]], ["ash"])),
        ("oak,1,2\nash,3,4\n", "1", "5,6\n", ([[5, 6]], None)),
        ("oak,1,2\nash,3,4\n", "1", ",p,q,class\n0,5,6,ash\n", ([[5, 6]], ["ash"])),
        ("9:00,1,0\n9:05,3,1\n", None, "9:10,5\n", ([[5]], None)),
        ("id,a,y\n1,2,0\n2,3,1\n", None, "3,5,1\n", ([[5]], [1])),
        ("a,y\n1,0\n2,1\n", None, "a\n1,5\n2,5\n", ([[1.5], [2.5]], None)),
        ("a,y\n1,0\n2,1\n", None, ",a\n0,37\n1,40\n", ([[37], [40]], None)),
        ("a,y\n1,0\n2,1\n", None, "Export\na\n37\n", ([[37]], None)),
        ("a,y\n1,a\n2,b\n", None, "5,b\n6,a\n", ([[5], [6]], ["b", "a"])),
        ("a,a,y\n1,2,0\n", None, "y,a,a\n1,5,6\n", ([[5, 6]], [1])),
        ("a,y\n1,0\n0,1\n", None, "a,y\nTrue,1\n", ([[1]], [1])),
        ("400,410,y\n1,2,0\n", None, "410,400\n5,6\n", ([[6, 5]], None)),
        ("p,q,y\nred,big,a\nred,small,b\n", None, "red,huge\n", ([[1, 0, 0]], None)),
    ],
)
def test_learn_then_match(read, train, label, text, expected):
    assert values(read(text, columns=read(train, label=label).columns)) == expected


def test_a_column_that_may_be_the_id_or_the_label(read):
    with pytest.raises(InputError, match="may be the label or the column left out in training; add a header"):
        read("3.5,1\n", columns=read("id,a,y\n1,2,0\n2,3,1\n").columns)


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("5,6\n", None),
        ("5,6,1\n", [1]),
        ("x,y\n5,6\n", None),
        ("id,p,q\n1,5,6\n", None),
        ("p,q,kind\n5,6,oak\n", ["oak"]),
        (",label,p,q\n0,1,5,6\n", [1]),
    ],
)
def test_a_model_without_columns(read, text, labels):
    samples = read(text, width=2)
    assert (*values(samples), samples.columns) == ([[5, 6]], labels, None)


def test_a_label_is_not_taken_for_a_missing_feature(read):
    with pytest.raises(InputError, match="has 1 column, and the model needs 2"):
        read("p,label\n5,1\n", width=2)


def test_a_comma_that_may_be_a_decimal_mark(read):
    with pytest.raises(InputError, match="row 1 may be one number, or a number and a label"):
        read("17,46\n33,7\n", width=1)


ONE_NUMBER = Columns(("Temp",), (None,), "kind", label_position=1)


@pytest.mark.parametrize("text", ["Temp, °C\n-20,2\n3,5\n", "Temp,C\n-20,2\n3,5\n", "-20,2\n3,5\n", "7,0\n8,1\n" * 3])
@pytest.mark.parametrize("model", [{"width": 1}, {"columns": ONE_NUMBER}])
def test_tenths_are_not_taken_for_a_second_cell(read, model, text):
    with pytest.raises(InputError, match=r"row \d may be one number, or a number and .*'sep=;'.*'sep=,'"):
        read(text, **model)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("sep=;\n-20,2\n3,5\n", {}, ([[-20.2], [3.5]], None)),
        ("sep=;\nTemp, °C\n-20,2\n3,5\n", {}, ([[-20.2], [3.5]], None)),
        ("sep=,\n-20,2\n3,5\n", {}, ([[-20], [3]], [2, 5])),
        ("-20,2\n3,5\n", {"label": "2"}, ([[-20], [3]], [2, 5])),
        ("-20, 2\n3, 5\n", {}, ([[-20], [3]], [2, 5])),
        ("Temp, label\n-20,2\n3,5\n", {}, ([[-20], [3]], [2, 5])),
    ],
)
def test_what_settles_a_comma(read, caplog, text, options, expected):
    assert values(read(text, width=1, **options)) == expected
    assert "may be one number" not in caplog.text


def test_a_long_category_matches_however_its_accents_are_encoded(read):
    composed, separate = "café " * 300 + "a", "cafe\u0301 " * 300 + "a"
    trained = read(f"soil,y\n{composed},0\nsand,1\n")
    assert read(f"soil,y\n{separate},0\n", columns=trained.columns).x.tolist() == trained.x[:1].tolist()


def test_a_gap_in_a_table_of_one_column_is_named(read, caplog):
    assert values(read("Temp\n1.5\n\n2.5\n\n", columns=ONE_NUMBER)) == ([[1.5], [2.5]], None)
    assert "row 3 is empty, and is not counted as a sample" in caplog.text


def test_only_tables_have_columns():
    assert load_data("gaussian:2,3", columns=COLUMNS, width=9).train.x.shape == (3, 2)
    with pytest.raises(
        InputError, match=r"--label, --ignore and --keep choose columns of a table, and digits is not one"
    ):
        load_data("digits", label="y")


def test_a_frame_is_read_as_its_file_is(read, pandas, tmp_path):
    samples = read(",a,a,site,wet,kind\n0,1.5,2,north,True,oak\n1,3,4,west,False,ash\n")
    frame = pandas.read_csv(tmp_path / "t.csv")
    columns = Columns.from_frame(frame, label="kind")
    assert (columns.names, columns.categories) == (samples.columns.names, samples.columns.categories)
    assert columns.transform(frame.iloc[:, ::-1]).tolist() == samples.x.tolist() == [[1.5, 2, 1, 0, 1], [3, 4, 0, 1, 0]]
    assert is_frame(frame) and not is_frame(samples.x)


def test_types_of_frames(pandas):
    frame = pandas.DataFrame(
        {
            "grade": pandas.Categorical([1, 2]),
            "count": pandas.array([3, 4], dtype="Int64"),
            "boxed": np.array([0.5, 1], dtype=object),
            "site": ["north", None],
            "when": pandas.to_datetime(["2024-01-01", "2024-01-02"]),
        }
    )
    columns = Columns.from_frame(frame)
    assert columns.categories == (("1", "2"), None, None, ("", "north"))
    assert columns.transform(frame.assign(grade=[2.0, np.nan])).tolist() == [[0, 1, 3, 0.5, 0, 1], [0, 0, 4, 1, 1, 0]]


def test_a_frame_without_names_matches_by_position(pandas):
    assert Columns.from_frame(pandas.DataFrame(np.eye(2))) == Columns(None, (None, None))
    assert COLUMNS.transform(pandas.DataFrame([[7, "west", 8]])).tolist() == [[7, 0, 1, 8]]
    assert Columns(None, (None,) * 2).transform(pandas.DataFrame({"target": [1], "id": [2]})).tolist() == [[1, 2]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"a": [1, np.nan], "site": "x", "b": 1}, "the frame: row 1, column 'a': an empty cell marks a missing value"),
        ({"a": [1, "x"], "site": "x", "b": 1}, "the frame: row 1, column 'a': 'x' is not a finite number"),
        ({"a": [1j], "site": "x", "b": 1}, "the frame: column 'a' holds complex128"),
        ({"a": [1], "b": 1}, "the frame lacks the column 'site'"),
        ([[1, "x", 2, 3]], "the frame has 4 columns, and the model needs 3"),
        ({"a": []}, r"a pandas DataFrame with rows and columns is needed"),
    ],
)
def test_a_bad_frame(pandas, content, message):
    with pytest.raises(InputError, match=message):
        COLUMNS.transform(pandas.DataFrame(content))


def test_pandas_is_not_imported():
    code = "import sys, gibbs_ref.data as data; assert not data.is_frame([]) and 'pandas' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
