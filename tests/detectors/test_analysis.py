"""What holds for any outage: invariance, identity, mutes, recovery, and odd input."""

from dataclasses import replace

import numpy as np
import pytest

from bot.demo.outage import generate
from detectors.analysis import analyse
from detectors.case import Case, Muted
from detectors.frame import Frame, Kind
from tests.detectors.fleet import CALLS, START, WEB_LATENCY, Fleet, finding, named, series


def outage(seed, since=8, until=0, **shape):
    fleet = Fleet(seed, **shape)
    fleet.scale("payments", "latency", 8, since, until)
    fleet.scale("payments", "cpu", 3, since, until)
    fleet.scale("checkout", "latency", 5, since, until)
    fleet.scale("web", "latency", 3, since, until)
    return fleet


def outcome(analysis):
    scores = [pytest.approx(suspect.score) for suspect in analysis.suspects]
    return analysis.verdict, analysis.confidence, analysis.onset, scores


def test_renaming_components_changes_nothing(seed):
    case = outage(seed).case(WEB_LATENCY)
    new = {one.component: one.component[::-1] for one in case.frame.series}
    frame = replace(case.frame, series=[replace(one, component=new[one.component]) for one in case.frame.series])
    plain = analyse(case)
    renamed = analyse(replace(case, frame=frame, calls=[(new[caller], new[callee]) for caller, callee in CALLS]))
    assert (named(renamed), outcome(renamed)) == ([new[name] for name in named(plain)], outcome(plain))


def test_reordering_series_changes_nothing(seed):
    case = outage(seed).case(WEB_LATENCY)
    order = np.random.default_rng(seed).permutation(len(case.frame.series)).tolist()
    plain, shuffled = analyse(case), analyse(replace(case, frame=case.frame.take(order)))
    assert (named(shuffled), outcome(shuffled)) == (named(plain), outcome(plain))
    assert (shuffled.findings, shuffled.series_ranking) == (plain.findings, plain.series_ranking)


def test_rescaling_series_changes_nothing(seed):
    case = outage(seed).case(WEB_LATENCY)
    factors = 10 ** np.random.default_rng(seed).uniform(-6, 6, (len(case.frame.series), 1))
    # A ratio runs from 0 to 1 by definition, so it has no other scale.
    factors[[one.unit == "ratio" for one in case.frame.series]] = 1
    plain = analyse(case)
    scaled = analyse(replace(case, frame=replace(case.frame, values=case.frame.values * factors)))
    assert (named(scaled), outcome(scaled)) == (named(plain), outcome(plain))
    assert scaled.series_ranking == plain.series_ranking


def test_the_frame_is_left_as_it_was(seed):
    case = outage(seed).case()
    values = case.frame.values.copy()
    analyse(case)
    assert np.array_equal(values, case.frame.values)


@pytest.mark.parametrize(("step", "width", "since"), [(1, 720, 300), (5, 40, 22), (300, 12, 2), (60, 12, 4)])
def test_any_step_and_a_dozen_points(step, width, since, seed):
    fleet = outage(seed, since, width=width, step=step)
    analysis = analyse(fleet.case())
    assert named(analysis)[0] == "payments"
    assert abs(analysis.onset - fleet.time(since)) <= step
    assert analyse(Fleet(seed, width, step).case()).verdict == "quiet"


def test_lines_keep_their_identity_from_page_to_recovery(seed):
    fleet = outage(seed, since=60, until=45)
    whole = fleet.case(WEB_LATENCY, alert_time=fleet.time(56))
    ids = []
    for age, over in [(56, False), (50, False), (45, False), (40, True), (20, True), (0, True)]:
        frame = replace(whole.frame, values=whole.frame.values[:, : fleet.width - age])
        analysis = analyse(replace(whole, frame=frame))
        assert (named(analysis)[0], analysis.paged.recovered) == ("payments", over)
        line = finding(analysis, "payments", Kind.LATENCY)
        assert (line.lead.onset, line.lead.recovered) == (fleet.time(60), over)
        assert line.lead.after / line.lead.before == pytest.approx(8, rel=0.3)
        ids.append({line.id for line in analysis.findings})
    assert all(one == ids[0] for one in ids)


@pytest.mark.parametrize(("name", "factor"), [("latency", np.nan), ("requests", 0.05), ("requests", np.nan)])
def test_lost_data_or_lost_traffic_is_not_recovery(name, factor, seed):
    fleet = outage(seed, since=20, until=10)
    fleet.scale("web", name, factor, 9)
    paged = analyse(fleet.case(WEB_LATENCY, alert_time=fleet.time(17))).paged
    assert paged.changed and not paged.recovered


def test_a_change_that_is_over_counts_when_its_time_was_asked_about(seed):
    fleet = outage(seed, since=22, until=12)
    assert analyse(fleet.case()).verdict == "quiet"
    analysis = analyse(fleet.case(lookback=1800))
    assert (named(analysis)[0], analysis.findings[0].lead.recovered) == ("payments", True)


def test_a_slow_source_is_not_said_to_be_later(seed):
    fleet = Fleet(seed)
    fleet.scale("cart", "latency", 6, 20)
    slow = fleet.add("queue_latency_ms", "queue", 50, 0.05, resolution=300, delay=120)
    fleet.scale("queue", "latency", 6, 20)
    slow[fleet.age % 5 != 2] = np.nan
    analysis = analyse(fleet.case(calls=[]))
    assert sorted(named(analysis)) == ["cart", "queue"] and not any(one.first for one in analysis.suspects)


def test_a_long_shallow_sag_is_a_multi_bucket_change(seed):
    fleet = Fleet(seed, width=480, services=["web"])
    fleet.add("orders", "web", 100, 0.2)[fleet.age < 40] *= 0.65
    paged = analyse(fleet.case(("orders", "web"))).paged
    assert paged.changed and paged.impact > 0
    assert analyse(outage(seed).case(WEB_LATENCY)).paged.impact < 0


def test_a_mute_hides_its_metric_until_it_is_clearly_worse(seed):
    fleet = Fleet(seed)
    fleet.scale("cart", "cpu", 3, 30)
    mute = Muted("cart", "cpu_cores", level=3 * 1.2)
    analysis = analyse(fleet.case(muted=[mute]))
    assert (analysis.verdict, analysis.muted) == ("quiet", 4)
    fleet.scale("search", "latency", 5, 5)
    assert {line.component for line in analyse(fleet.case(muted=[mute])).findings} == {"search"}
    fleet.scale("cart", "cpu", 3, 5)
    assert "cart" in named(analyse(fleet.case(muted=[mute])))


def test_a_mute_never_hides_the_signal_that_paged(seed):
    muted = [Muted("web", "latency_p99_ms"), Muted("web", "latency_p50_ms")]
    analysis = analyse(outage(seed).case(WEB_LATENCY, muted=muted))
    line = finding(analysis, "web", Kind.LATENCY)
    assert (line.lead, line.related, analysis.muted) == (analysis.paged, [], 1)


def test_errors_that_appear_from_nothing(seed):
    fleet = Fleet(seed)
    fleet.add("exceptions", "cart", 40, 0.1)[fleet.age > 6] = np.nan
    (line,) = analyse(fleet.case()).findings
    assert (line.lead.shape, line.lead.onset) == ("appeared", fleet.time(6))


def test_when_everything_stops_reporting_it_cannot_tell(seed):
    fleet = Fleet(seed)
    fleet.scale(None, "", np.nan, 10)
    assert analyse(fleet.case()).verdict == "no_data"


@pytest.mark.parametrize("values", [np.empty((0, 20)), np.ones((3, 0)), np.ones((3, 4)), np.full((3, 50), np.nan)])
def test_too_little_is_no_data_rather_than_quiet(values):
    frame = Frame(START, 60, values, [series(f"m{row}", "a") for row in range(len(values))])
    analysis = analyse(Case(frame, frame.end))
    assert (analysis.verdict, len(analysis.series_ranking)) == ("no_data", len(values))


@pytest.mark.parametrize("trial", range(150))
def test_odd_values_give_a_consistent_answer_and_no_warning(trial, seed):
    rng = np.random.default_rng([seed, trial])
    count, width, step = rng.integers(1, 14), rng.integers(6, 90), int(rng.choice([1, 15, 60, 3600, 86400]))
    odd = np.array([0, 0, 1, -1, 5, np.nan, np.nan, np.inf, -np.inf, 1e308, 1e-300, 1e90])
    values = np.repeat(rng.choice(odd, (count, 3)), -(-width // 3), axis=1)[:, :width]
    values = np.where(rng.random((count, width)) < rng.choice([0, 0.1, 0.9]), rng.choice(odd, (count, width)), values)
    names = ["latency", "error_ratio", "availability", "cpu", "requests", "up", "memory", "widgets"]
    labels = [
        series(str(rng.choice(names)), str(rng.choice(["a", "b", ""])), labels={"pod": str(row)}, presence=row % 3 == 0)
        for row in range(count)
    ]
    frame = Frame(START, step, values, labels)
    alert_time = START + step * int(rng.integers(-5, width + 5))
    analysis = analyse(Case(frame, alert_time, labels[0].key, calls=[("a", "b"), ("b", "a")], earlier={1: frame}))
    assert sorted(analysis.series_ranking) == sorted(frame.rows)
    assert bool(analysis.suspects) == bool(analysis.findings) == (analysis.verdict == "changed")
    assert all(np.isfinite(suspect.score) for suspect in analysis.suspects)
    assert all(0 <= line.lead.score <= 100 for line in analysis.findings)


def test_a_mute_covers_pods_of_different_sizes(seed):
    fleet = Fleet(seed)
    fleet.scale("cart", "cpu", 5, pod="cart-1")
    fleet.scale("cart", "cpu", 3, 30)
    assert analyse(fleet.case(muted=[Muted("cart", "cpu_cores", level=3 * 1.2)])).verdict == "quiet"


@pytest.mark.parametrize(("factor", "since"), [(2, 240), (1.5, 100), (1.4, 30)])
@pytest.mark.parametrize("teeth", [0, 0.3])
def test_a_leak_too_slow_for_any_stretch_to_stand_out(factor, since, teeth, seed):
    fleet = Fleet(seed)
    fleet.scale(None, "memory", 1 + teeth * (fleet.age % 2))
    fleet.scale("cart", "memory", fleet.ramp(factor, since))
    (line,) = analyse(fleet.case()).findings
    assert (line.component, line.lead.shape) == ("cart", "ramp")


def test_an_incident_that_lasts_for_days_does_not_become_routine(seed):
    fleet = outage(seed, since=1000, width=2000, step=300)
    assert named(analyse(fleet.case(alert_time=fleet.time(995))))[0] == "payments"


def test_muting_the_cause_does_not_make_its_caller_a_sure_suspect(seed):
    muted = [Muted("payments", name) for name in ("latency_p50_ms", "latency_p99_ms", "cpu_cores")]
    analysis = analyse(outage(seed).case(WEB_LATENCY, muted=muted))
    assert (named(analysis)[0], analysis.confidence) == ("checkout", "low")
    assert analysis.findings[0].explained_by == "payments"


def test_a_second_analysis_of_a_read_only_frame_equals_a_fresh_one():
    case = generate().case
    muted = replace(case, muted=[Muted("payments", one.name) for one in case.frame.series if one.kind == "latency"])
    fresh = analyse(muted)
    case.frame.values.flags.writeable = False
    analyse(case)
    assert case.frame.kept
    assert repr(analyse(muted)) == repr(fresh)


def test_the_buckets_of_a_histogram_join_the_line_of_its_percentiles(seed):
    fleet = outage(seed)
    for bound, before, after in [("0.1", 900, 100), ("1", 100, 900)]:
        fleet.add("latency_buckets", "payments", before, 0.03, labels={"le": bound}, mix="le")
        fleet.scale("payments", "buckets", after / before, 8, le=bound)
    analysis = analyse(fleet.case())
    (line,) = (one for one in analysis.findings if (one.component, one.kind) == ("payments", Kind.LATENCY))
    assert [change.shape for change in (line.lead, *line.related)] == ["shift", "shift", "mix"]
    assert "buckets" not in analysis.series_ranking[0]


@pytest.mark.parametrize("since", range(7, 14))
def test_a_cause_just_ahead_of_a_wider_change_keeps_its_onset_and_baseline(since, seed):
    fleet = Fleet(seed, width=73, step=15)
    for service, age in [("payments", since), ("checkout", since - 4), ("web", since - 4)]:
        for name in ("latency", "error"):
            fleet.scale(service, name, 1 + 9 * np.clip((age - fleet.age + 1) / 3, 0, 1))
    analysis = analyse(fleet.case(calls=[]))
    assert (named(analysis)[0], analysis.suspects[0].first) == ("payments", True)
    assert finding(analysis, "payments", Kind.ERRORS).lead.before == pytest.approx(0.002, rel=0.5)
