"""Logs are cut into windows that span no break, and held out in parts that share no reading."""

import logging

import numpy as np
import pytest

from gibbs_ref import InputError, Samples, load_data, load_log, new_model
from gibbs_ref.learning.validation import validation_part
from gibbs_ref.logs import log as log_module
from gibbs_ref.logs.likeness import looks_like_a_log
from made_up_logs import tone_columns, write_log

ROWS, WINDOW, BREAK = 400, 32, 170
STEADY, RANDOM = np.arange(ROWS), np.random.RandomState(0)
READINGS = RANDOM.normal(size=(2, ROWS)).round(4)
AFTER = STEADY >= BREAK
UNBROKEN = list(range(0, ROWS - WINDOW + 1, WINDOW))
BROKEN = [*range(0, BREAK - WINDOW + 1, WINDOW), *range(BREAK, ROWS - WINDOW + 1, WINDOW)]
CLOCKS = {
    "steady": STEADY / 100,
    "jittering": (0.01 + RANDOM.uniform(-0.004, 0.004, ROWS)).cumsum().round(5),
    "coarse": STEADY // 10,
    "coarser than a window": STEADY // 50,
    "rounded": np.floor(STEADY * 1.07),
    "in packets": STEADY // 4 * 0.04 + STEADY % 4 * 0.0001,
    "Unix": 1_700_000_000 + STEADY / 128,
}


@pytest.fixture
def cut(tmp_path, caplog):
    caplog.set_level(logging.INFO)

    def cut(*, hop=None, options=None, label=("on",) * ROWS, **columns):
        path = write_log(tmp_path / "log.csv", **columns, ax=READINGS[0], ay=READINGS[1], label=label)
        return load_log(path, WINDOW, hop, **options or {})

    return cut


def test_a_window_is_channels_by_length_and_knows_its_row(cut, caplog):
    log = cut(time=STEADY, label=np.where(AFTER, "on", "off"))
    assert log.samples().x.tolist() == [READINGS[:, start : start + WINDOW].tolist() for start in BROKEN]
    assert log.y.tolist() == ["off"] * 5 + ["on"] * 7 and (log.first_rows - 2).tolist() == BROKEN
    assert log.columns.names == ("ax", "ay") and log.counts == (400, 12, 2, 16, 0)
    assert "400 rows give 12 windows of 32, in 2 stretches, with 16 left over" in caplog.text


@pytest.mark.parametrize(("hop", "windows", "left_over"), [(1, 369, 0), (10, 37, 8), (100, 4, 272)])
def test_the_hop_sets_the_windows_and_what_is_left_over(cut, hop, windows, left_over):
    log = cut(hop=hop)
    assert log.starts.tolist() == list(range(0, windows * hop, hop)) and log.counts.left_over_rows == left_over


@pytest.mark.parametrize("kind", CLOCKS)
def test_a_clock_breaks_at_a_gap_or_a_restart_and_nowhere_else(cut, kind):
    times = CLOCKS[kind]
    assert cut(time=times).starts.tolist() == UNBROKEN
    assert cut(time=times + 5 * np.diff(times).max() * AFTER).starts.tolist() == BROKEN
    assert cut(time=np.r_[times[:BREAK], times[: ROWS - BREAK]]).starts.tolist() == BROKEN


@pytest.mark.parametrize(
    "columns",
    [
        {"time": STEADY + AFTER},
        {"seq": STEADY + AFTER},
        {"aika": CLOCKS["jittering"] + AFTER},
        {"time": STEADY / 100, "seq": STEADY + AFTER},
        {"when": [f"2024-03-01 10:{5 * (row >= BREAK):02}:{row / 10:06.3f}" for row in STEADY]},
        {"date": np.where(AFTER, "2024-03-02", "2024-03-01"), "time": STEADY},
        {"subject": 1 + AFTER},
        {"userId": 7 - AFTER},
        {"w": 33 + AFTER},
        {"who": np.where(AFTER, "Ann", "Bo")},
        {"who": [{0: "Ann", BREAK: "Bo"}.get(row, "") for row in STEADY]},
    ],
    ids=lambda columns: "+".join(columns),
)
def test_what_marks_a_break_is_no_channel_even_if_ignored(cut, columns):
    for log in (cut(**columns), cut(**columns, options={"ignore": list(columns)})):
        assert log.starts.tolist() == BROKEN and log.columns.names == ("ax", "ay")
    assert cut(**columns, options={"columns": log.columns}).starts.tolist() == BROKEN


@pytest.mark.parametrize(
    "columns",
    [{"subject": [4] * ROWS}, {"seq": STEADY % 16}, {"status": RANDOM.choice(["ok", "low"], ROWS, p=[0.8, 0.2])}],
    ids=lambda columns: "+".join(columns),
)
def test_other_columns_are_neither_channels_nor_breaks(cut, columns):
    log = cut(**columns)
    assert log.starts.tolist() == UNBROKEN and log.columns.names == ("ax", "ay")


@pytest.mark.parametrize("values", [[0] * ROWS, 9 * (STEADY == 77), np.where(STEADY % 7 > 2, "true", "false")])
def test_a_silent_or_digital_channel_is_one(cut, values):
    log = cut(pin=values)
    assert log.starts.tolist() == UNBROKEN and log.columns.names == ("pin", "ax", "ay")


def test_readings_with_a_unit_are_not_dropped_as_text(cut):
    with pytest.raises(InputError, match="is a number with a unit"):
        cut(az=[f"{value} g" for value in READINGS[0]])


def test_keep_makes_a_channel_of_numbers_only(cut):
    assert cut(gear=1 + AFTER, options={"keep": ["gear"]}).columns.names == ("gear", "ax", "ay")
    with pytest.raises(InputError, match="'who' is text"):
        cut(who=["Ann"] * ROWS, options={"keep": ["who"]})


@pytest.mark.parametrize("columns", [{"kind": ["acc", "gyro"] * 200}, {"sensor_id": RANDOM.randint(0, 5, ROWS) // 2}])
def test_interleaved_sources_are_refused_and_the_advice_works(cut, columns):
    with pytest.raises(InputError, match=r"interleaved.*--ignore 1$"):
        cut(**columns)
    log = cut(**columns, options={"ignore": ["1"]})
    assert log.starts.tolist() == UNBROKEN and log.columns.names == ("ax", "ay")


def test_recordings_shorter_than_a_window_are_not_joined_unless_asked(cut):
    times = STEADY + STEADY // 20 * 1000
    with pytest.raises(InputError, match=r"longest stretch has 20.*19 gaps in column 'time'.*--ignore 1$"):
        cut(time=times)
    assert cut(time=times, options={"ignore": ["1"]}).starts.tolist() == UNBROKEN


def test_recordings_of_just_one_window_are_each_one(cut):
    assert cut(time=STEADY + STEADY // WINDOW * 1000, hop=1).starts.tolist() == UNBROKEN


def test_a_log_with_its_newest_row_first_is_read_in_order_of_time(cut):
    log = cut(time=1000 - STEADY)
    assert log.samples().x[0].tolist() == READINGS[:, : -WINDOW - 1 : -1].tolist() and log.first_rows[0] == ROWS + 1


@pytest.mark.parametrize(("label", "missing"), [("on", ""), ("on", "?"), (3, "NaN")])
def test_unlabelled_rows_are_counted_or_predicted(cut, label, missing):
    labels = [label] * BREAK + [missing] * (ROWS - BREAK)
    log = cut(label=labels)
    assert log.y.tolist() == [label] * 5 and log.counts == (400, 5, 1, 10, 230)
    log = cut(label=labels, options={"columns": log.columns, "unlabelled": True})
    assert log.starts.tolist() == BROKEN and log.y is None


def test_a_label_with_no_window_is_named(cut, caplog):
    assert set(cut(label=["on"] * 390 + ["tap"] * 10).y) == {"on"}
    assert "no window has the label 'tap'" in caplog.text


def test_many_windows_come_in_pieces_or_are_refused(cut, monkeypatch):
    log = cut(hop=1)
    whole = log.samples().x
    monkeypatch.setattr(log_module, "MOST_BYTES", whole.nbytes // 3)
    monkeypatch.setattr(log_module, "_PIECE_BYTES", whole.nbytes // 5)
    assert np.array_equal(np.concatenate([piece.x for piece in log.pieces()]), whole)
    with pytest.raises(InputError, match="make --hop 4 times as large"):
        log.samples()
    assert len(cut(hop=4).samples()) == 93


def rows_of(log):
    return {start + step for start in log.starts.tolist() for step in range(log.window)}


@pytest.mark.parametrize("hop", [1, 5, 16, 40])
@pytest.mark.parametrize("repeats", [1, 2, 8])
def test_the_held_out_part_shares_no_reading(tmp_path, hop, repeats):
    columns = tone_columns([("hum", 160), ("buzz", 200)] * repeats)
    log = load_log(write_log(tmp_path / "log.csv", **columns), 16, hop)
    train, test = log.hold_out(0.25)
    assert not rows_of(train) & rows_of(test) and set(train.y) == set(test.y) == {"hum", "buzz"}
    if repeats == 1:
        assert len(test) == pytest.approx(len(log) / 4, abs=1)
    else:
        assert not set(train.stretches) & set(test.stretches) and len(test) * min(repeats, 4) == len(log)


def test_windows_that_all_overlap_cannot_be_held_out(tmp_path):
    log = load_log(write_log(tmp_path / "log.csv", **tone_columns([("hum", 30), ("buzz", 30)])), 16, 1)
    with pytest.raises(InputError, match="no label has two that do not overlap"):
        log.hold_out(0.25)


def test_cross_validation_takes_windows_that_share_no_reading(cut):
    samples = cut(hop=5, label=np.where(AFTER, "on", "off")).samples()
    model = new_model(samples, signal=True, perceptrons=64, rule="margin", probabilities=False)
    moments = np.concatenate(validation_part(samples, model).x, axis=1).T
    assert len(np.unique(moments, axis=0)) == len(moments) == 10 * WINDOW
    assert len(validation_part(Samples(samples.x, samples.y), model)) == len(samples)


def test_a_log_is_told_from_a_sorted_table(tmp_path):
    def verdict(**columns):
        return looks_like_a_log(load_data(write_log(tmp_path / "table.csv", **columns)))

    columns = tone_columns([("hum", 200), ("buzz", 200)])
    assert verdict(**columns) and verdict(**{name: columns[name] for name in ("ax", "ay", "label")})
    assert not verdict(a=READINGS[0] + 5 * AFTER, b=READINGS[1] - 5 * AFTER, label=1 * AFTER)
    assert not verdict(**columns | {"label": STEADY % 2})
