import csv
import gzip
import io
import json
import zipfile
from dataclasses import replace
from datetime import UTC

import msgspec
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from bot.demo.outage import generate
from bot.errors import InputError
from bot.files.headers import series_from_header
from bot.files.incident import read_cause
from bot.files.packing import pack, unpack
from bot.files.snapshot import export_archive, moved_to, read_snapshot, write_snapshot
from bot.investigate.snapshot import Snapshot
from bot.investigate.summary import summarise
from detectors.case import Case, ChangeEvent, Muted, Place
from detectors.frame import Frame, Kind, Series

T = 1710921600
KEY = 'errors{service="cart",caller="web"}'


@pytest.fixture(scope="module")
def live():
    """A snapshot that uses every field."""
    outage = generate()
    frame = outage.case.frame
    rows = [row for row, series in enumerate(frame.series) if series.component in ("payments", "checkout", "cart")]
    case = replace(
        outage.case,
        frame=frame.take(rows),
        earlier={days: day.take(rows[:9]) for days, day in outage.case.earlier.items()},
        places=[Place("zone", "eu-1a", ("cart",))],
        muted=[Muted("payments", "connections", np.float64(90))],
    )
    links = {frame.series[rows[0]].key: "https://prometheus.example/graph"}
    return replace(outage, case=case, failures=["Datadog did not answer"], left_out=["9 series"], links=links)


@pytest.fixture
def folder(tmp_path):
    def folder(**incident):
        rows = "".join(f"{T + 60 * row},{row}\n" for row in range(300))
        header = 'time,"{}"\n'.format(KEY.replace('"', '""'))
        (tmp_path / "metrics.csv.gz").write_bytes(gzip.compress((header + rows).encode()))
        (tmp_path / "incident.json").write_text(json.dumps(incident))
        return tmp_path

    return folder


def test_a_packed_snapshot_gives_the_same_report(live):
    assert summarise(unpack(pack(live))) == summarise(live)


def test_an_export_replays_to_the_same_report_and_loses_nothing(live, tmp_path):
    report = summarise(live)
    zipfile.ZipFile(io.BytesIO(export_archive(live, [report], UTC))).extractall(tmp_path)
    replayed = read_snapshot(tmp_path)
    assert report.verdict == "changed"
    assert summarise(replayed) == report
    assert pack(replayed) == pack(unpack(pack(live)))
    assert "Look first at" in (tmp_path / "timeline.md").read_text()


def test_a_zip_is_replayed_as_it_is_and_keeps_the_recorded_cause(live, tmp_path):
    path = tmp_path / "incident.zip"
    path.write_bytes(export_archive(live, [], UTC, cause=["payments"]))
    assert summarise(read_snapshot(path)) == summarise(live)
    assert json.loads(zipfile.Path(path, "incident.json").read_text())["cause"] == {"components": ["payments"]}
    path.write_bytes(b"half a download")
    with pytest.raises(InputError, match="cannot be unpacked"):
        read_snapshot(path)


def test_an_export_is_a_snapshot_without_its_extras(live, tmp_path):
    write_snapshot(live, tmp_path)
    (tmp_path / "details.json").unlink()
    case = read_snapshot(tmp_path).case
    assert (case.alert_time, case.alert_series, case.events) == (
        live.case.alert_time,
        live.case.alert_series,
        live.case.events,
    )
    assert_array_equal(case.frame.values, live.case.frame.values)


def test_headers_stay_text_in_a_spreadsheet_and_come_back_unchanged(tmp_path):
    keys = ["=1+1", "@SUM(A1)", "-x", "+x", "\tx", "'=1+1", "time", "label", 'a,"b";\nc', "date", "x ", "x", "a\rb"]
    keys += ["^a.*$", "*", "a;b|c\td"]
    frame = Frame(T, 60, np.arange(len(keys) * 3.0).reshape(-1, 3), [Series(key, key) for key in keys])
    write_snapshot(Snapshot(Case(frame, T)), tmp_path)
    with gzip.open(tmp_path / "metrics.csv.gz", "rt", newline="") as file:
        assert not [header for header in next(csv.reader(file)) if header[0] in "=+-@\t"]
    replayed = read_snapshot(tmp_path).case.frame
    assert replayed.series == frame.series
    assert_array_equal(replayed.values, frame.values)


@pytest.mark.parametrize("shape", [(1, 1), (1, 4), (4, 1), (3, 3)])
def test_frames_of_any_shape_round_trip(tmp_path, shape):
    values = np.random.default_rng(0).random(shape)
    frame = Frame(T, 30, values, [Series(f"s{row}", "s") for row in range(shape[0])])
    write_snapshot(Snapshot(Case(frame, T)), tmp_path)
    assert_array_equal(read_snapshot(tmp_path).case.frame.values, values, strict=True)


def test_a_snapshot_with_no_series_round_trips(tmp_path):
    empty = Snapshot(Case(Frame(T, 60, np.empty((0, 5)), []), T), failures=["prom did not answer"])
    write_snapshot(empty, tmp_path)
    assert summarise(read_snapshot(tmp_path)) == summarise(unpack(pack(empty))) == summarise(empty)


def test_a_misspelt_cause_is_not_taken_for_nothing_happened(folder):
    with pytest.raises(InputError, match="write the cause as"):
        read_cause(folder(alert_time=T, cause={"component": "cart"}) / "incident.json")


def test_a_slip_in_the_incident_file_is_found_by_its_line(folder):
    path = folder() / "incident.json"
    path.write_text(f'{{\n"alert_time": {T}\n"calls": []\n}}', "utf-16")
    with pytest.raises(InputError, match="line 3: not valid JSON: Expecting ','"):
        read_snapshot(path.parent)


def test_endless_nesting_is_an_input_error(folder):
    path = folder(alert_time=T)
    (path / "incident.json").write_text('{"note": ' + "[" * 100_000)
    with pytest.raises(InputError, match=r"incident\.json"):
        read_snapshot(path)


def test_words_that_were_not_read_are_reported(tmp_path):
    (tmp_path / "a.csv").write_text(f"time,cpu,state\n{T},1,fine\n{T + 60},1,down\n")
    assert read_snapshot(tmp_path / "a.csv").left_out == ["the words under 'state'"]


def test_the_least_snapshot_and_a_cause_of_any_shape(folder):
    case = read_snapshot(folder(alert_time=T + 600, alert_series=None, calls=None, events=None, cause=17)).case
    series = case.frame.series[0]
    assert (series.key, series.component, series.caller, series.kind) == (KEY, "cart", "web", Kind.ERRORS)
    assert (case.alert_time, case.frame.end, case.calls) == (T + 600, T + 299 * 60, [])


def test_incident_times_may_be_dates_or_milliseconds(folder):
    events = [{"time": T * 1000, "service": "cart", "version": "v2"}]
    case = read_snapshot(folder(alert_time="2024-03-20T08:10:00Z", alert_series=KEY, events=events)).case
    assert (case.alert_time, case.alert_component) == (T + 600, "cart")
    assert case.events == [ChangeEvent(T, "cart", "deployed v2", version="v2")]


@pytest.mark.parametrize(
    ("incident", "message"),
    [
        ({}, "missing required field `alert_time`"),
        ({"alert_time": T, "version": 2}, "format 2"),
        ({"alert_time": T, "calls": [["a"]]}, r"\$\.calls\[0\]"),
        ({"alert_time": T, "alert_series": "nope"}, "'nope' is not a column"),
        ({"alert_time": T - 86400}, "alert_time is outside the data"),
    ],
)
def test_a_wrong_incident_file_is_named(folder, incident, message):
    with pytest.raises(InputError, match=rf"incident\.json: .*{message}"):
        read_snapshot(folder(**incident))


def test_in_a_bare_csv_now_is_the_last_row_unless_a_moment_is_given(folder):
    path = folder() / "metrics.csv.gz"
    assert read_snapshot(path).case.alert_time == T + 299 * 60
    case = moved_to(read_snapshot(path), T + 600).case
    assert (case.alert_time, case.frame.end) == (T + 600, T + 600 + 3600)
    with pytest.raises(InputError, match="runs from 2024-03-20 08:00 to 2024-03-20 12:59 UTC"):
        moved_to(read_snapshot(path), T - 600)


def test_rows_before_a_huge_gap_are_said_to_be_left_out(tmp_path):
    (tmp_path / "m.csv").write_text(f"time,a\n0,1\n{T},1\n{T + 1},1\n{T + 2},1\n")
    assert "1 of the file's rows" in summarise(read_snapshot(tmp_path / "m.csv")).unseen[0]


@pytest.mark.parametrize(("data", "message"), [(msgspec.msgpack.encode([9, {}]), "format 9"), (b"\x92", "damaged")])
def test_unreadable_packed_snapshots_are_refused(data, message):
    with pytest.raises(InputError, match=message):
        unpack(data)


@pytest.mark.parametrize(
    ("header", "name", "labels", "component"),
    [
        ('CPU (m){service="a b"}', "CPU (m)", {"service": "a b"}, "a b"),
        (r'x{job="j", path="/a,\"{b}\""}', "x", {"job": "j", "path": '/a,"{b}"'}, "j"),
        ('{__name__="up", instance="h:1"}', "up", {"instance": "h:1"}, "h:1"),
        ("checkout", "checkout", {}, "checkout"),
    ],
)
def test_headers(header, name, labels, component):
    series = series_from_header(header)
    assert (series.key, series.name, series.labels, series.component) == (header, name, labels, component)
