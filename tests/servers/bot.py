"""A real `whatchanged serve`, with its worker processes."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from datetime import UTC, datetime

import httpx
import yaml

from tests.bot.configs import prometheus_at
from tests.servers.process import eventually, free_port

TOKEN = "dummy-webhook-token"
COMMAND = [sys.executable, "-c", "from bot.cli import main; main()"]


class Serve:
    """Started by `with`. Slack reaches it by Socket Mode or, with `http`, by signed requests."""

    def __init__(self, folder, slack, prometheus_url, http=False, **settings):
        folder.mkdir(parents=True, exist_ok=True)
        port = free_port()
        self.url, self.log, self.config = f"http://127.0.0.1:{port}", folder / "serve.log", folder / "config.yaml"
        self.settings = {
            "slack": slack.config(f"{self.url}/slack/events" if http else None),
            "providers": prometheus_at(prometheus_url),
            "database": f"sqlite:///{folder}/bot.db",
            "http": {"listen": f"127.0.0.1:{port}"},
            "webhooks": {"alertmanager": {"token": TOKEN}},
        } | settings
        self.client = httpx.Client(base_url=self.url, timeout=60, trust_env=False)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, kind, *_):
        self.kill()
        self.client.close()
        if kind:
            print(self.log.read_text())

    def start(self):
        self.config.write_text(yaml.safe_dump(self.settings))
        with self.log.open("ab") as output:
            command = [*COMMAND, "serve", "--config", self.config]
            self.process = subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True)

    def ready(self):
        def answers():
            assert self.process.poll() is None, self.log.read_text()
            with suppress(httpx.TransportError):
                return self.client.get("/readyz").is_success

        eventually(answers)
        return self

    def kill(self, *_):
        """`kill -9` of the process and its workers, as when the machine loses power."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def alerts(self, started, *labels):
        """Post Alertmanager's webhook."""
        since = datetime.fromtimestamp(int(started), UTC).isoformat()
        alerts = [
            {"status": "firing", "labels": one, "startsAt": since, "fingerprint": "-".join(one.values())}
            for one in labels
        ]
        body = {"version": "4", "status": "firing", "alerts": alerts}
        return self.client.post("/webhooks/alertmanager", json=body, headers={"Authorization": f"Bearer {TOKEN}"})

    def metric(self, name):
        lines = self.client.get("/metrics").text.splitlines()
        return sum(float(line.rpartition(" ")[2]) for line in lines if line.startswith(name))

    def logged(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()]
