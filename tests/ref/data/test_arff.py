"""Weka's ARFF files, and aeon's .ts files."""

import pytest

from gibbs_ref import InputError, load_data

ARFF = """\
% Trees, as Weka saves them
@RELATION trees

@ATTRIBUTE 'trunk girth' NUMERIC
@attribute grade {1,2}
@attribute site string
@attribute kind {oak,'Scots pine'}
@DATA
1.5,2,'north, by Ann\\'s',oak
% a note
2.5, 1, "São Tomé", 'Scots pine'
"""
TS = """\
# Two channels
@problemName waves
@timeStamps false
@classLabel true 1 2
@data
1,2,3:4,5,6.5:2

7,8,9:0,-1,1e3:1
"""


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_data(tmp_path / name, **options).train

    return read


@pytest.mark.parametrize("content", [ARFF, ARFF.replace("\n", "\r\n").encode("utf-16"), ARFF.encode("cp1252")])
def test_arff_is_a_table(read, content):
    samples = read("t.arff", content)
    assert (samples.x.tolist(), samples.y.tolist()) == ([[1.5, 0, 1, 0, 1], [2.5, 1, 0, 1, 0]], ["oak", "Scots pine"])
    assert samples.columns.names == ("trunk girth", "grade", "site")
    assert samples.columns.categories == (None, ("1", "2"), ("São Tomé", "north, by Ann's"))
    assert read("t.csv", "site,grade,trunk girth\nSão Tomé,1,2.5\n", columns=samples.columns).x.tolist() == [
        [2.5, 1, 0, 1, 0]
    ]


@pytest.mark.parametrize("content", [TS, TS.replace("\n", "\r\n").encode("utf-8-sig")])
def test_ts_is_samples_by_channels_by_length(read, content):
    samples = read("t.ts", content)
    assert (samples.x.tolist(), samples.y.tolist()) == ([[[1, 2, 3], [4, 5, 6.5]], [[7, 8, 9], [0, -1, 1000]]], [2, 1])


def test_ts_without_labels(read):
    samples = read("t.ts", "@classLabel false\n@data\n1,2\n3,4\n")
    assert (samples.x.tolist(), samples.y) == ([[[1, 2]], [[3, 4]]], None)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.arff", ARFF.replace("1.5", "?"), r"row 9, column 'trunk girth': '\?' marks a missing value"),
        ("t.arff", ARFF + "{0 1.5, 3 oak}\n", "is sparse or relational ARFF"),
        ("t.arff", ARFF + "1,2\n", "row 12 .* has 2 cells, and the table has 4 columns"),
        ("t.ts", TS.replace("6.5", "?"), r"line 6 needs channels of numbers, of one length: .*'\?'"),
        ("t.ts", TS + "1,2:3,4:1\n", "the rows of X differ in length"),
        ("t.ts", TS.replace("6.5", "NaN"), r"X\[0, 1, 2\] is nan"),
        ("t.ts", TS.replace("false", "true"), "neither time stamps nor regression targets"),
        ("t.ts", "let x = 1;\n", "needs a line @data"),
    ],
)
def test_a_bad_file(read, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(name, content)
