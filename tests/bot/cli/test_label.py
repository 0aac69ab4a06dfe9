import signal
import subprocess
import time
from contextlib import contextmanager

import httpx
import numpy as np

from detectors.learning.watched import windows
from tests.bot.configs import prometheus_at, write_config
from tests.detectors.learning.generated import dips_among_spikes
from tests.servers.bot import COMMAND
from tests.servers.prometheus import prometheus_server


def run(*words):
    return subprocess.run([*COMMAND, *map(str, words)], capture_output=True, text=True, check=False)


@contextmanager
def labelling(*words):
    command = [*COMMAND, "label", *map(str, words), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            link = process.stdout.readline().strip()
            assert link.startswith("http://127.0.0.1:"), process.stderr.read()
            with httpx.Client(base_url=link, timeout=60) as client:
                yield client
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()


def test_a_file_is_labelled_and_then_learned_from(tmp_path):
    times, values, truth = dips_among_spikes(days=20)
    np.savetxt(tmp_path / "a.csv", np.c_[times, values], fmt="%.12g", delimiter=",", header="time,load", comments="")
    with labelling(tmp_path / "a.csv") as tool:
        for start, stop in zip(*windows(truth == 1), strict=True):
            tool.post("labels", json={"mark": "real", "start": int(times[start]), "end": int(times[stop - 1])})
        tool.post("labels", json={"mark": "rest", "end": int(times[-1])})
    scanned = run("scan", tmp_path / "a.labelled.csv", "--learn", "--out", tmp_path / "out")
    assert "In charge: learned model" in scanned.stderr


def test_a_signal_is_labelled_with_its_history(tmp_path):
    times = (int(time.time()) // 60 - np.arange(9 * 1440))[::-1] * 60
    series = [("queue", {"service": name}, times, np.arange(len(times))) for name in ("cart", "mail")]
    with prometheus_server(tmp_path / "prometheus", series) as server:
        config = write_config(
            tmp_path,
            providers=prometheus_at(server.url, discover=False),
            signals=[{"name": "queue", "query": "queue"}],
            database=f"sqlite:///{tmp_path}/bot.db",
        )
        assert "2 signals match" in run("label", "queue", "--config", config).stderr
        with labelling("cart", "queue", "--config", config) as tool:
            curve = tool.get("data").json()["curve"]
            window = [int(times[100]), int(times[110])]
            reply = tool.post("labels", json={"mark": "real", "start": window[0], "end": window[1]})
    assert (curve["start"], curve["values"][:12_000]) == (times[0], list(range(12_000)))
    assert reply.json()["real"] == [window]


def test_a_missing_file_is_named():
    assert "there is no file 'nowhere.csv'" in run("label", "nowhere.csv").stderr
