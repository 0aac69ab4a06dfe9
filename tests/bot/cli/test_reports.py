"""`demo`, `replay`, `backtest` and `investigate`, as a user runs them."""

import json
import shutil
import subprocess
import sys
import time
import zipfile
from importlib.metadata import version
from types import SimpleNamespace

import numpy as np
import pytest

from bot.cli import main
from bot.demo.outage import generate
from bot.investigate.summary import summarise
from tests.bot.configs import prometheus_at, write_config
from tests.servers.process import free_port
from tests.servers.prometheus import counter, prometheus_server

T = 1710921600  # 2024-03-20 08:00 UTC
SERVICES = ("cart", "payments", "search")


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["whatchanged", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return SimpleNamespace(exit=ended.value.code, **capsys.readouterr()._asdict())

    return run


def write_incident(folder, broken=None, cause=None):
    """Six hours of latency, in which one service is slow from 10:00 to 11:30."""
    folder.mkdir(parents=True)
    values = np.random.default_rng(1).normal(0.1, 0.002, (360, 3))
    if broken:
        values[120:210, SERVICES.index(broken)] *= 20
    header = ",".join(["time", *(f'"latency_seconds{{service=""{name}""}}"' for name in SERVICES)])
    rows = np.column_stack([T + 60 * np.arange(360), values])
    np.savetxt(folder / "all.csv", rows, "%.12g", ",", header=header, comments="")
    np.savetxt(folder / "metrics.csv.gz", rows[:130], "%.12g", ",", header=header, comments="")
    (folder / "incident.json").write_text(json.dumps({"alert_time": T + 125 * 60, "cause": cause}))
    return folder


def test_help_imports_nothing_heavy():
    code = "import sys, bot.cli; print(*{'numpy', 'polars', 'matplotlib', 'pydantic', 'httpx'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"


def test_the_version_and_whole_lines_of_help(run):
    assert run("--version").out == version("whatchanged") + "\n"
    assert "..." not in run("-h").out.partition("Commands:")[2]


def test_the_demo_finds_the_deploy_and_writes_its_charts(run, tmp_path):
    result = run("demo")
    assert result.exit == 0
    assert result.out.startswith("Look first at payments (high confidence): deployed v2.31\n")
    assert "version=v2.31" in result.out
    assert [path.read_bytes()[1:4] for path in (tmp_path / "whatchanged-demo").iterdir()] == [b"PNG", b"PNG"]


@pytest.mark.parametrize("seed", [1, 2])
def test_the_demos_answer_comes_from_the_fault_and_not_from_its_decoys(seed):
    assert summarise(generate(seed)).suspects[0].component == "payments"
    assert summarise(generate(seed, broken=False)).verdict == "quiet"


def test_replay_prints_one_json_line_a_path_and_ignores_the_cause(run, tmp_path):
    broken = write_incident(tmp_path / "a", "payments", cause={"components": ["cart"]})
    result = run("replay", broken, write_incident(tmp_path / "b"), broken / "metrics.csv.gz", "--format", "json")
    changed, quiet, bare = map(json.loads, result.out.splitlines())
    assert (result.exit, quiet["verdict"], quiet["suspects"], len(quiet["series_ranking"])) == (0, "quiet", [], 3)
    assert changed["suspects"][0]["component"] == bare["suspects"][0]["component"] == "payments"
    assert changed["series_ranking"][0] == 'latency_seconds{service="payments"}'
    assert (changed["timeline"][0]["time"], changed["timeline"][0]["component"]) == (T + 7200, "payments")


def test_replay_at_a_local_time_in_a_long_file(run, tmp_path):
    path = write_incident(tmp_path / "a", "cart") / "all.csv"
    result = run(
        "replay", path, "--at", "11:05", "--timezone", "Europe/Berlin", "--format", "markdown", "--charts", "c"
    )
    assert result.out.startswith("# Look first at cart")
    assert "| 11:00 | cart |" in result.out
    assert (tmp_path / "c" / "timeline.png").exists()


def test_a_change_that_is_over_is_found_when_asked_for(run, tmp_path):
    path = write_incident(tmp_path / "a", "cart") / "all.csv"
    plain = run("replay", path)
    assert plain.out.startswith("Nothing unusual")
    assert "--last" in plain.err
    assert run("replay", path, "--last", "5h").out.startswith("Look first at cart")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["replay", "nowhere"], "nowhere: no such file or folder"),
        (["replay", "."], "it has no incident.json"),
        (["replay", "a", "--timezone", "Mars/Base"], "unknown time zone 'Mars/Base'"),
        (["replay", "a", "--at", "2020-01-01 00:00"], "outside the data"),
        (["replay", "a", "--charts", "a/all.csv"], "cannot write to"),
        (["investigate", "--config", "none.yaml", "--save", "a"], "a is not empty"),
        (["replay", "a", "--last", "soon"], "--last: write a duration"),
        (["backtest", "a"], "has a cause"),
        (["investigate", "--config", "none.yaml"], "none.yaml"),
    ],
)
def test_mistakes_get_a_message(run, tmp_path, arguments, message):
    write_incident(tmp_path / "a")
    assert message in run(*arguments).exit


def test_backtest_counts_hits_and_names_misses(run, tmp_path):
    write_incident(tmp_path / "2024" / "hit", "cart", cause={"components": ["cart"]})
    write_incident(tmp_path / "wrong", "cart", cause="search")
    write_incident(tmp_path / "calm", cause={"components": []})
    write_incident(tmp_path / "unanswered", "cart")
    lines = [" ".join(line.split()) for line in run("backtest", ".").out.splitlines()]
    assert lines[:2] == ["miss wrong: it was search, got cart", "Cause named first: 1 of 2 (50%)"]
    assert lines[-2:] == ["Quiet when nothing happened: 1 of 1 (100%)", "Skipped, having no cause: 1"]


def test_backtest_reads_zips_and_counts_an_unpacked_one_once(run, tmp_path):
    for name in ("zipped", "both"):
        shutil.make_archive(name, "zip", write_incident(tmp_path / name, "cart", cause="cart"))
    shutil.rmtree("zipped")
    zipfile.ZipFile("holiday.zip", "w").close()
    assert " 2 of 2 (100%)" in run("backtest", ".").out


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    """A Prometheus in which payments has been failing for eight minutes."""
    folder, now = tmp_path_factory.mktemp("live"), int(time.time())
    times = np.arange(now - 4 * 3600, now + 600, 30)
    rng = np.random.default_rng(0)
    series = []
    for name in SERVICES:
        failing = np.where((times > now - 480) & (name == "payments"), 30, 0.2)
        for code, rates in (("200", 100), ("500", failing)):
            noisy = rates * rng.normal(1, 0.02, len(times))
            series.append(counter("http_requests_total", {"job": name, "code": code}, times, noisy))
    with prometheus_server(folder, series) as server:
        yield write_config(folder, providers=prometheus_at(server.url))


def test_investigate_names_the_failing_service_and_saves_what_replays_alike(run, live):
    result = run("investigate", "cart", "--config", live, "--format", "json", "--save", "saved")
    assert json.loads(result.out)["suspects"][0]["component"] == "payments"
    assert "Pulling metrics from prom" in result.err
    assert run("replay", "saved", "--format", "json").out == result.out


def test_investigate_an_earlier_moment(run, live):
    assert run("investigate", "--at", "1h ago", "--config", live).out.startswith("Nothing unusual")


def test_investigate_suggests_a_component(run, live):
    assert "Did you mean payments?" in run("investigate", "paymnts", "--config", live).exit


def test_investigate_names_a_provider_that_is_down(run, tmp_path):
    write_config(tmp_path, providers=prometheus_at(f"http://127.0.0.1:{free_port()}"))
    result = run("investigate", "cart")
    assert result.out.startswith("Cannot tell: prom")
