"""Tables as loggers write them: clocks, counters, marks stuck to numbers, and readings named x, y and z."""

from datetime import datetime, timedelta

import numpy as np
import pytest

from gibbs_ref import Columns, InputError, load_data

ROWS = 60
RANDOM = np.random.RandomState(0)
READINGS = RANDOM.normal(size=(ROWS, 2)).round(4)
STATES = ["rest"] * 30 + ["move"] * 30
STEADY = np.arange(ROWS)
CLOCKS = {
    "steady": STEADY / 10,
    "restarting": STEADY % 30 * 20 + 500,
    "jittering": (10 + RANDOM.randint(-2, 3, ROWS)).cumsum(),
    "newest first": 1000 - 5 * STEADY,
}


@pytest.fixture
def load(tmp_path):
    def load(header, *columns, **options):
        rows = zip(*columns, strict=True)
        (tmp_path / "log.csv").write_text(header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))
        return load_data(tmp_path / "log.csv", **options)

    return load


@pytest.mark.parametrize("name", ["Time (s)", "t", "t_ms", "millis", "uptime", "ElapsedSeconds", "ticks", "Zeit", None])
@pytest.mark.parametrize("kind", CLOCKS)
def test_a_clock_is_left_out_and_can_be_read(load, kind, name):
    data = load(f"{name},ax,ay,label" if name else "", CLOCKS[kind], *READINGS.T, STATES)
    assert data.train.x.tolist() == READINGS.tolist()
    assert data.read_clock().tolist() == CLOCKS[kind].tolist()


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("", STEADY + 1),
        ("", np.delete(np.arange(ROWS + 2), [7, 40])),
        ("", STEADY % 30),
        ("a,ax,ay,label", STEADY + 61),
        ("seq,ax,ay,label", STEADY % 16),
        ("Sample #,ax,ay,label", STEADY * 2),
        ("when,ax,ay,label", 1_700_000_000 + 5 * STEADY),
        ("timestamp,ax,ay,label", RANDOM.permutation(ROWS) * 7),
        ("time,ax,ay,label", STEADY // 10),
        *((f"{name},ax,ay,label", CLOCKS["restarting"]) for name in ["clk", "tstamp", "SysTick", "UTC_ms", "Hora"]),
        ("Visit,ax,ay,label", 45_300 + STEADY / 96),
        ("order_date,ax,ay,label", 45_300 + STEADY * 7 % 61),
        ("day,ax,ay,label", 20_240_101 + STEADY // 4),
        ("", 1_700_000_000 + STEADY**3),
        ("time_ms,ax,ay,label", STEADY % 6 * 10),
    ],
)
def test_counters_and_odd_clocks_are_left_out(load, header, values):
    assert load(header, values, *READINGS.T, STATES).train.x.tolist() == READINGS.tolist()


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("rise time", STEADY % 7),
        ("time", RANDOM.rand(ROWS).round(4)),
        ("total", 5 * STEADY),
        ("grid", STEADY % 20),
        ("salary", 40_000 + 3 * STEADY**2),
        ("sales per day", 45_300 + STEADY * 7 % 61),
        ("has date", STEADY % 2),
        (None, np.sort(RANDOM.normal(size=ROWS)).round(4)),
        (None, STEADY % 5),
    ],
)
def test_readings_that_resemble_a_clock_are_kept(load, name, values):
    data = load(f"{name},ax,ay,label" if name else "", values, *READINGS.T, STATES)
    assert (data.train.x[:, 0].tolist(), data.read_clock) == (values.tolist(), None)


def test_a_lone_sweep_is_kept(load):
    assert load("x,label", STEADY, STATES).train.x.ravel().tolist() == STEADY.tolist()


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%dT%H:%M:%S.%fZ",
        "%Y/%m/%d %H:%M:%S.%f",
        "%d/%m/%Y %H:%M:%S.%f",
        "%m/%d/%Y %I:%M:%S.%f %p",
        "[%d.%m.%Y %H:%M:%S.%f]",
    ],
)
def test_dates_become_seconds_across_midnight(load, form):
    moments = [datetime(1970, 2, 3, 23, 59, 50) + timedelta(seconds=row / 2) for row in range(ROWS)]
    data = load("when,ax,label", [moment.strftime(form) for moment in moments], READINGS[:, 0], STATES)
    assert data.read_clock().tolist() == (34 * 86400 - 10 + STEADY / 2).tolist()


@pytest.mark.parametrize("form", ["01:{:02}.5", "0:01:{:02}:500", "00:01:{:02}.5 EST", "02:01:{:02}.5+02:00"])
def test_times_become_seconds(load, form):
    data = load("when,ax,label", map(form.format, STEADY), READINGS[:, 0], STATES)
    assert data.read_clock().tolist() == (60.5 + STEADY).tolist()


def test_the_finest_clock_is_read_for_a_model_too(load):
    times = [f"9:30:{second:02}" for second in STEADY]
    table = ("day,hour,ax,label", ["2024-01-31"] * ROWS, times, READINGS[:, 0], STATES)
    assert load(*table, columns=load(*table).train.columns).read_clock().tolist() == (34_200 + STEADY).tolist()


def test_a_slip_in_the_clock_matters_only_once_it_is_read(load):
    data = load("when,ax,label", ["9:30", "9:31"] * 29 + ["9:32", "late"], READINGS[:, 0], STATES)
    with pytest.raises(InputError, match="row 61, column 'when': 'late' is not a date or a time"):
        data.read_clock()


@pytest.mark.parametrize("names", [("time", "ax"), None])
def test_a_model_that_learned_a_clock_still_finds_it(load, names):
    stored = Columns(names, (None, None), names and "label", True, label_position=2)
    samples = load("time,ax,label" if names else "", STEADY, READINGS[:, 0], STATES, columns=stored).train
    assert samples.x[:, 0].tolist() == STEADY.tolist()


@pytest.mark.parametrize("header", ["", "label,ax,ay", "label,ax,ay;"])
@pytest.mark.parametrize("end", [";", " ;", ",;"])
def test_a_semicolon_may_end_each_row(load, header, end):
    samples = load(header, STATES, READINGS[:, 0], [f"{value}{end}" for value in READINGS[:, 1]], label="1").train
    assert (samples.x.tolist(), samples.y.tolist()) == (READINGS.tolist(), STATES)


@pytest.mark.parametrize(
    "form", ["{}]", "({})", "{}*4F", "{} m/s2", "ay={}", "Y:{}", "Y{}", "{}#", "{}\\n", "{}|", "{}."]
)
@pytest.mark.parametrize("values", [READINGS[:, 1], RANDOM.permutation(ROWS) * 17 - 200], ids=["fractions", "whole"])
def test_numbers_with_something_stuck_to_them_are_never_dropped(load, form, values):
    table = ("label,ax,ay", STATES, READINGS[:, 0], [form.format(value) for value in values])
    if values.dtype.kind == "i" and form == "{}.":
        assert load(*table).train.x[:, 1].tolist() == values.tolist()
        return
    with pytest.raises(InputError, match=r"column 'ay': .* is a number with .* or leave the column out"):
        load(*table)
    assert load(*table, ignore=["ay"]).train.x.shape == (ROWS, 1)


@pytest.mark.parametrize("form", ["Temperature {}.5", "accel.x={}", "9:30:00.125 -> {}", "{}.5e-3V", "{}.5 deg C"])
def test_readings_among_words_are_not_dropped_as_notes(load, form):
    with pytest.raises(InputError, match=r"column 'ay': .* is a number with .* or leave the column out"):
        load("ay,ax,label", map(form.format, STEADY), READINGS[:, 0], STATES)


@pytest.mark.parametrize("form", ["10.0.0.{}", "scan_1.{}.png", "P-{}", "patient {}", "{}th", "ann{}@example.com"])
def test_names_with_numbers_in_them_are_left_out(load, form):
    assert load("who,ax,label", map(form.format, STEADY), READINGS[:, 0], STATES).train.columns.names == ("ax",)


@pytest.mark.parametrize("spread", [2, 40])
def test_y_between_x_and_z_is_a_reading(load, spread):
    xyz = np.random.RandomState(1).randint(0, spread + 1, (3, ROWS))
    assert load("x,y,z,activity", *xyz, STATES).train.y.tolist() == STATES
    for table in [("activity,x,y,z", STATES, *xyz), ("x,y,activity", *xyz[:2], STATES)]:
        with pytest.raises(InputError, match=r"may hold measurements, not labels.* --label \d$") as refusal:
            load(*table)
        assert load(*table, label=str(refusal.value)[-1]).train.y.tolist() == STATES


def test_labels_first_in_a_log_without_a_header_need_the_advised_option(load):
    table = ("", STATES, READINGS[:, 0], [f"{value};" for value in READINGS[:, 1]])
    with pytest.raises(InputError, match=r"column 3 .* may hold measurements, .* --label 1$"):
        load(*table)
    assert load(*table, label="1").train.x.tolist() == READINGS.tolist()


def test_y_is_the_label_of_x(load):
    assert load("x,y", READINGS[:, 0], STEADY % 3).train.y.tolist() == (STEADY % 3).tolist()


def test_ignore_and_keep(load):
    table = ("time,ax,ay,state,note", STEADY, *READINGS.T, STATES, ["new"] * ROWS)
    samples = load(*table, ignore=["NOTE", "2"], keep="time").train
    assert (samples.columns.names, samples.y.tolist()) == (("time", "ay"), STATES)
    assert (
        load(*table, columns=samples.columns, ignore=["note", "2"], keep=["time"]).train.x.tolist()
        == samples.x.tolist()
    )
    for options, message in [
        ({"ignore": ["az"]}, "has no column 'az' for --ignore; give one of 'time', 'ax'"),
        ({"ignore": ["ax"], "keep": ["2"]}, "column 'ax' is given to more than one of"),
        ({"ignore": ["ay"], "columns": samples.columns}, "column 'ay' is a feature of the model"),
        ({"keep": ["ax"], "columns": samples.columns}, "column 'ax' is not a feature of the model"),
    ]:
        with pytest.raises(InputError, match=message):
            load(*table, **options)
