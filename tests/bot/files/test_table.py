import gzip
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from bot.errors import InputError
from bot.files import cells
from bot.files.grid import to_frame
from bot.files.table import last_in_each, read_table

NAN = np.nan
T = 1710921600  # 2024-03-20 08:00 UTC
TIMES = [T, T + 60, T + 120]
VALUES = [[0.125, NAN, 2.4], [1200, 1310.5, 12345]]


def csv_text(times=TIMES, a=("0.125", "", "2.4"), b=("1200", "1310.5", "12345"), separator=",", header="time,a,b"):
    rows = [header.split(","), *zip(map(str, times), a, b, strict=True)]
    return "".join(separator.join(row) + "\n" for row in rows)


def clocks(form):
    return csv_text([form.format(minute) for minute in range(3)])


CLEAN = csv_text()
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
SAME = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "no final newline": CLEAN.rstrip(),
    "grafana for excel": csv_text(separator="\t", header='"Time","a","b"').encode("utf-16"),
    "older grafana for excel": "sep=,\n" + CLEAN,
    "grafana long form": f"Series;Time;Value\na;{T};0.125\na;{T + 120};2.4\n"
    + "".join(f"b;{time};{value}\n" for time, value in zip(TIMES, VALUES[1], strict=True)),
    "grafana's missing values": csv_text(a=("0.125", "undefined", "2.4")),
    "title": 'Latency, by service\n"Time","last hour"\n\n' + CLEAN,
    "preamble with a date": "Dashboard,Shop\nExported,2024-03-20 09:00\n" + CLEAN,
    "decimal commas": csv_text(separator=";").replace(".", ","),
    "quoted decimal commas": csv_text(a=('"0,125"', "", '"2,4"'), b=("1200", '"1310,5"', "12345")),
    "german thousands": csv_text(a=("0,125", "", "2,4"), b=("1.200", "1.310,5", "12.345"), separator=";"),
    "english thousands": csv_text(b=('"1,200"', '"1,310.5"', '"12,345"')),
    "spaced thousands": csv_text(b=("1 200", "1\u202f310.5", "12'345")),
    "spaces": CLEAN.replace(",", ", "),
    "empty rows": HEADER + "\n,,\n".join(ROWS) + "\n\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "newest first": HEADER + "".join(reversed(ROWS)),
    "repeated time": HEADER + f"{T},9,9\n" + "".join(ROWS) + f"{T + 120},,\n",
    "repeated header": HEADER + ROWS[0] + HEADER + "".join(ROWS[1:]),
    "row numbers": "," + HEADER + "".join(f"{number},{row}" for number, row in enumerate(ROWS)),
    "notes": "time,a,b,note\n" + "".join(row.replace("\n", ",fine\n") for row in ROWS),
    "another name for time": csv_text(header="Zeit,a,b"),
    "units beneath the header": csv_text(header="Zeit,a,b").replace("\n", "\n,s,-\n", 1),
    "milliseconds": csv_text([time * 1000 for time in TIMES]),
    "nanoseconds": csv_text([time * 10**9 for time in TIMES]),
    "a date beside the timestamp": "date," + HEADER.replace("time", "timestamp") + "2024-03-20,".join(["", *ROWS]),
    "iso": clocks("2024-03-20T08:0{}:00Z"),
    "iso with an offset": clocks("2024-03-20T10:0{}:00.000+02:00"),
    "plain date": clocks("2024-03-20 08:0{}:00"),
    "day first": clocks("20/03/2024 08:0{}"),
    "month first": clocks("3/20/24 8:0{}"),
    "month by name": clocks('"Mar 20, 2024 08:0{}"'),
    "named zone": clocks("2024-03-20 08:0{}:00 UTC"),
    "spaced offset": clocks("2024-03-20 03:0{}:00 -0500"),
    "offset after UTC": clocks("2024-03-20 10:0{} UTC+2"),
    "twelve hours and an offset": clocks("3/20/2024 1:3{}:00 PM +05:30"),
    "as in mail": clocks('"Wed, 20 Mar 2024 08:0{}:00 GMT"'),
    "dotted date": clocks("20.03.2024 08:0{}:00"),
    "date and time apart": clocks("2024-03-20,08:0{}:00").replace("time", "date,time"),
}
REFUSED = {
    "": "the file is empty",
    HEADER: "no rows beneath the header",
    "a,b\n1,2\n": "no header with a time column",
    "".join(ROWS): "no header with a time column",
    f"time,host\n{T},web\n": "no column of numbers",
    clocks("01/03/2024 08:0{}"): "'01/03/2024' could be day/month or month/day",
    clocks("08:0{}"): "line 2: '08:00' is not a time",
    CLEAN + "Total,1,2\n": "line 5: 'Total' is not a time",
    CLEAN + ",1,2\n": "line 5 has values but no time",
    csv_text([round(time / 86400 + 25569, 8) for time in TIMES]): "line 2: '45371.33333333' is not Unix seconds",
    clocks("20240320080{}"): "line 2: '202403200800' is not Unix seconds",
    csv_text(["13/03/2024", "03/14/2024", "03/15/2024"]): "could be day/month or month/day",
    clocks("2024-03-20 00:0{} PST"): "write the time zone 'PST' as an offset",
    clocks("Mar 20 08:0{}"): "line 2: 'Mar 20 08:00' is not a time",
    clocks("20.03.2024 08.0{}"): "is not a time",
    csv_text(a=("250m", "900m", "")): "'250m' under 'a' has an unknown unit",
    csv_text(a=("(3.1)", "(2)", "(1)")): "'(3.1)' under 'a' has an unknown unit or sign",
    csv_text(["1.71092E+12"] * 3): "has lost digits",
    "Title\n\n" + csv_text(a=("1", "oops", "2")): "line 5: 'oops' under 'a' is not a number",
    csv_text(a=("1", "1.2.3", "2")): "'1.2.3' under 'a' is not a number",
    csv_text(a=("1 kW", "900 W", "2 kW")): "'1 kW' under 'a' has an unknown unit",
    csv_text(a=("950", "", "1.2 s")): "line 2: '950' under 'a' is not in the unit of line 4: '1.2 s'",
    csv_text(a=("1 KiB", "", "1.2 s")): "'1 KiB' under 'a' is not in the unit of",
    csv_text(a=("0,125", "", "2,4")): "line 2 has more cells than the header's 3",
    csv_text(a=('"1,234"', "", "999"), b="123"): "'1,234' under 'a' could be a decimal or a thousand",
    csv_text(a=("1.234", "", "999"), b="123", separator=";"): "'1.234' under 'a' could be a decimal or a thousand",
    csv_text(a=("0,5", "", "1"), separator=";"): "has a decimal comma but line 3",
    csv_text(header="time,a,label"): "'1200' under 'label' should be 1, 0 or empty",
    csv_text(header="Time,a,Time"): "Series joined by time",
    "time,é\n1,2\n".encode("cp1252"): "not UTF-8",
}


@pytest.fixture
def read(tmp_path):
    def read(content, name="metrics.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return read


@pytest.mark.parametrize("form", SAME)
def test_each_form_gives_the_result_of_the_clean_file(read, form):
    table = read(SAME[form])
    assert (table.times.tolist(), table.headers, table.step) == (TIMES, ["a", "b"], 60)
    assert_array_equal(table.values, VALUES)


@pytest.mark.parametrize(("content", "message"), REFUSED.items(), ids=REFUSED.values())
def test_a_refusal_names_the_file_and_the_cause(read, content, message):
    with pytest.raises(InputError, match=r"metrics\.csv: ") as caught:
        read(content)
    assert message in str(caught.value)


def test_grafanas_formatted_values_come_back_in_one_unit(read):
    table = read(f"Time,a,b,c,d\n{T},950 ms,1 KiB,12.5%,1.2K req/s\n{T + 60},1.20 s,2 MiB,3%,900 req/s\n")
    assert_allclose(table.values, [[0.95, 1.2], [1024, 2**21], [12.5, 3], [1200, 900]])
    assert [series.unit for series in table.series] == ["s", "bytes", "percent", "/s"]


def test_a_row_of_units_does_not_change_the_unit_that_a_name_gives(read):
    table = read(f"time,latency_ms,memory_bytes\n,ms,MB\n{T},1200,5\n")
    assert (table.values.tolist(), [series.unit for series in table.series]) == ([[1200], [5]], ["ms", "bytes"])


def test_each_series_of_a_long_file_keeps_its_own_unit(read):
    rows = [("wait", "0", "1.2 s"), ("heap", "1 KiB", "2 KiB"), ("queued", "3", "1.5K")]
    table = read("Series,Time,Value\n" + "".join(f"{r[0]},{T + 60 * n},{r[n]}\n" for r in rows for n in (1, 2)))
    assert (table.values.tolist(), table.units) == ([[0, 1.2], [1024, 2048], [3, 1500]], ["s", "bytes", ""])


def test_between_semicolons_a_comma_is_the_decimal_mark(read):
    assert read(f"time;a\n{T};120,125\n").values.tolist() == [[120.125]]


def test_text_columns_of_a_long_file_become_labels(read):
    table = read(f"time,service,errors,note\n{T},cart,1,up\n{T}, web,2,\n{T + 60},cart,3,down\n")
    assert [series.component for series in table.series] == ["cart", "web"]
    assert_array_equal(table.values, [[1, 3], [2, NAN]])


def test_a_long_file_may_name_its_series_by_numbers(read):
    table = read(f"time,status_code,requests\n{T},500,1\n{T},200,70\n{T + 60},500,9\n{T + 60},200,60\n")
    assert table.headers == ['requests{status_code="500"}', 'requests{status_code="200"}']
    assert_array_equal(table.values, [[1, 9], [70, 60]])
    assert read(f"time,class,requests\n{T},5xx,1\n{T},2xx,70\n").values.tolist() == [[1], [70]]


def test_one_repeated_time_does_not_turn_a_series_into_a_label(read):
    assert read(csv_text(header="time,status,b") + f"{T},9,9\n").headers == ["status", "b"]


def test_a_capitalised_label_still_names_the_component(read):
    assert read(f"Time,Latency{{Service=cart}}\n{T},1\n").series[0].component == "cart"


def test_true_and_false_are_a_series_and_other_words_are_reported(read):
    table = read(f"time,up,state,host\n{T},True,fine,web\n{T + 60},false,down,web\n")
    assert (table.headers, table.values.tolist(), table.unread) == (["up"], [[1, 0]], ["state"])


def test_one_day_that_can_be_read_only_one_way_settles_the_others(read):
    for days in (["11/03/2024", "12/03/2024", "13/03/2024"], ["3/11/2024", "3/12/2024 0:00", "3/13/2024"]):
        assert read(csv_text(days)).times.tolist() == [1710115200 + 86400 * day for day in range(3)]


def test_the_label_column_is_never_a_series(read):
    table = read(csv_text(b=("1", "", "0"), header="time,a,label"))
    assert table.headers == ["a"]
    assert_array_equal(table.labels, [1, NAN, 0])


def test_columns_with_one_header_are_all_kept(read):
    assert read(csv_text(header="time,a,a")).headers == ["a", "a (2)"]


@pytest.mark.parametrize("order", [1, -1])
def test_local_times_run_on_through_the_repeated_hour(read, order):
    written = ("01:30", "02:00", "02:30", "02:00", "02:30", "03:00")
    rows = [f"2024-10-27 {clock},{number}\n" for number, clock in enumerate(written)]
    table = read("time,a\n" + "".join(rows[::order]), tz=ZoneInfo("Europe/Berlin"))
    assert (np.diff(table.times).tolist(), table.values.tolist()) == ([1800] * 5, [[0, 1, 2, 3, 4, 5]])


def test_a_local_time_that_the_clocks_skipped_is_refused(read):
    with pytest.raises(InputError, match="line 2: '2024-03-31 02:30' does not exist in Europe/Berlin"):
        read("time,a\n2024-03-31 02:30,1\n", tz=ZoneInfo("Europe/Berlin"))


def test_the_step_comes_from_the_first_rows_despite_a_gap(read):
    times = [0, 600, *range(660, 1500, 60), *range(1500, 9000, 10)]
    assert read("time,a\n" + "".join(f"{T + time},1\n" for time in times)).step == 60


def test_gaps_are_missing_values_and_jitter_is_not(read):
    frame = to_frame(read("time,a\n" + "".join(f"{T + time},{time}\n" for time in (0, 61, 121, 181, 360))))
    assert (frame.start, frame.step) == (T, 60)
    assert_array_equal(frame.values, [[0, 61, 121, 181, NAN, NAN, 360]])


def test_a_huge_gap_does_not_widen_the_frame(read):
    assert to_frame(read(HEADER + "0,1,1\n" + "".join(ROWS))).values.shape == (2, 3)


def test_the_size_limit_applies_to_the_unpacked_file(read, monkeypatch):
    assert read(gzip.compress(CLEAN.encode()), "m.csv.gz").headers == ["a", "b"]
    monkeypatch.setattr(cells, "MAX_BYTES", 2**20)
    with pytest.raises(InputError, match="limit of 1 MiB"):
        read(gzip.compress(b"0" * 2**21), "m.csv.gz")


def test_a_wide_header_over_many_short_rows_is_refused(read):
    with pytest.raises(InputError, match="limit of 100,000,000 cells"):
        read("time" + ",a" * 20_000 + "\n" + "1\n" * 20_000)


def test_too_many_columns_of_words_are_refused(read):
    with pytest.raises(InputError, match="101 columns of words"):
        read("time,a" + "".join(f",w{n}" for n in range(101)) + f"\n{T},1{',x' * 101}" * 2)


def test_a_very_long_header_is_read_at_once(read):
    assert read(f"time,a{{{'x' * 130_000} service=cart}}\n{T},1\n").series[0].component == "cart"


def test_a_cut_off_archive_is_called_damaged(read):
    with pytest.raises(InputError, match="damaged"):
        read(gzip.compress(CLEAN.encode())[:-12], "m.csv.gz")


@given(st.lists(st.tuples(st.integers(0, 4), st.one_of(st.none(), st.integers(0, 99))), min_size=1))
def test_each_slot_keeps_its_last_known_value(points):
    last = {slot: value for slot, value in points if value is not None}
    slots, values = zip(*points, strict=True)
    placed = last_in_each(np.array(slots), np.array([values], dtype=float), 5)
    assert_array_equal(placed[0], [last.get(slot, NAN) for slot in range(5)])


@given(st.lists(st.sampled_from([*',,,;\n\n" -.e', "1", "2,5", str(T), "nan", "2024-03-20", " 08:00", "ms", "\0"])))
def test_any_body_gives_a_table_or_a_message(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(HEADER + "".join(pieces))
    try:
        table = read_table(path)
    except InputError as error:
        assert str(path) in str(error)
    else:
        assert table.values.shape == (len(table.headers), len(table.times))


def test_a_twelve_hour_clock(tmp_path):
    (tmp_path / "a.csv").write_text("time,a\n3/14/2025 11:30 AM,1\n3/14/2025 12:00:00 PM,2\n3/14/2025 1:00 pm,2\n")
    assert (read_table(tmp_path / "a.csv").times % 86400 / 3600).tolist() == [11.5, 12, 13]


def test_a_label_that_looks_like_a_header_is_not_one(read):
    assert read(f'time,"a{{path="";time;""}}"\n{T},1\n').headers == ['a{path=";time;"}']
