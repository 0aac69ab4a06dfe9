import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.investigate.granularity import combine, grid_for, place, place_all, width, window_for
from bot.investigate.span import Span
from bot.providers.base import BaseProvider
from bot.providers.protocol import Points, Query, Window
from detectors.frame import Frame, Series

SERIES = Series("a", "a")
WINDOW = Window(60, 6000, 60)


def placed(times, values, stamps="start", known_step=1, **query):
    """The real step, and the values by the time at which their bucket ends."""
    row = np.full(width(WINDOW), np.nan)
    points = Points(SERIES, np.array(times, dtype=float), np.broadcast_to(np.array(values, dtype=float), len(times)))
    step = place(row, points, Query("", SERIES, **query), WINDOW, stamps, known_step)
    return step, {WINDOW.start + 60 * column: row[column] for column in np.flatnonzero(~np.isnan(row))}


def test_start_and_end_stamps_of_one_bucket_land_together():
    assert placed([600, 660], [1, 2], "start") == placed([660, 720], [1, 2], "end") == (60, {660: 1, 720: 2})


@pytest.mark.parametrize(("aggregate", "old", "expected"), [("sum", 50, 50), ("mean", 10, 10), ("max", 10, 10)])
def test_recent_points_are_coarsened_as_the_history_was(aggregate, old, expected):
    times = [*range(0, 3000, 300), *range(3000, 5880, 60)]
    step, points = placed(times[:-3], [old] * 10 + [10] * (len(times) - 13), aggregate=aggregate)
    assert (step, points) == (300, dict.fromkeys(range(300, 5701, 300), expected))


def test_a_bucket_that_reaches_past_the_window_is_left_out():
    assert placed([0, 2400, 4800], [8, 8, 1], aggregate="sum") == (2400, {2400: 8, 4800: 8})


def test_gaps_stay_missing_and_do_not_change_the_step():
    times = [time for time in range(0, 6000, 60) if time not in (120, 900, 960, 5820)]
    step, points = placed(times, 1)
    assert (step, list(points)) == (60, [time + 60 for time in times])


def test_a_regular_blip_is_not_taken_for_a_slow_source():
    assert placed([*range(0, 5400, 600), 5880, 5940], 1, aggregate="sum", sparse=True)[0] == 60


@pytest.mark.parametrize("stamps", ["start", "end"])
@pytest.mark.parametrize("per", [0, 1])
def test_series_placed_together_land_as_each_does_alone(stamps, per):
    query, found, known_steps = Query("", SERIES, aggregate="sum", per=per), [], []
    for times in (np.arange(first, first + 6000.0, step) for first in (0, 30, 60) for step in (60, 300)):
        whole = np.arange(len(times), dtype=float)
        for values in (whole, np.where(whole % 5, np.nan, whole), np.where(whole == 7, np.inf, whole)):
            found += [Points(SERIES, times, values)] * 3
            known_steps += [1, 60, 120]
    for points, known, *together in zip(
        found, known_steps, *place_all(found, query, WINDOW, stamps, known_steps), strict=True
    ):
        row = np.full(width(WINDOW), np.nan)
        np.testing.assert_equal(together, [row, place(row, points, query, WINDOW, stamps, known)])


@given(
    st.lists(st.integers(-600, 7000), unique=True, max_size=60).map(sorted),
    st.sampled_from(["start", "end"]),
    st.sampled_from([1, 60, 90, 300]),
)
def test_a_sum_counts_each_point_in_its_own_bucket_once(times, stamps, known_step):
    step, points = placed(times, 1, stamps, known_step, aggregate="sum")
    shift = 0 if stamps == "start" else 1
    for end in range(step, WINDOW.end + 1, step):
        assert points.pop(end, 0) == sum(end - step <= time - shift < end for time in times)
    assert not points


def test_a_slow_late_source_leaves_a_fast_one_as_it_is():
    fast = Frame(0, 30, np.arange(41.0)[None], [SERIES])
    slow = Frame(0, 300, np.array([[1.0, 2, 3]]), [Series("b", "b")])
    frame = combine([fast, slow], grid_for([fast, slow], Span(0, 1200, 30)))
    assert (frame.step, frame.end, frame.series[0]) == (30, 1200, SERIES)
    np.testing.assert_array_equal(frame.values[0], fast.values[0])
    assert frame.times[~np.isnan(frame.values[1])].tolist() == [0, 300, 600]
    assert (frame.series[1].resolution, frame.series[1].delay) == (300, 600)


def test_only_recent_buckets_wait_for_a_late_source():
    provider = BaseProvider()
    provider.delay = 180
    tomorrow = 4_000_000_020
    assert window_for(provider, Span(tomorrow - 3600, tomorrow + 50, 60)).end == tomorrow - 180
    assert window_for(provider, Span(0, 3650, 60)).end == 3600
