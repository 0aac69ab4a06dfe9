import numpy as np
import pytest

from bot.config import Config
from bot.errors import InputError
from bot.investigate.pull import pull
from bot.investigate.question import why
from bot.investigate.request import Request
from bot.investigate.summary import summarise
from tests.bot.configs import prometheus_at
from tests.servers.prometheus import counter, prometheus_server

END = 1_750_032_000
TIMES = np.arange(END - 2 * 3600, END + 1, 15)
LATE = TIMES > END - 1800
REQUEST = Request(at=END - 1500, until=END)


def shop():
    """A canary fails a varying share of its requests, and a queue elsewhere fills with the failures."""
    rng = np.random.default_rng(0)
    failing = np.where(LATE, np.repeat(rng.uniform(0.1, 0.5, len(TIMES) // 4 + 1), 4)[: len(TIMES)], 0)
    for region in ("eu", "us"):
        for version, requests, share in (
            ("2.30", np.where(LATE, 70, 100), 0),
            ("2.31", np.where(LATE, 30, np.nan), failing),
        ):
            labels = {"service": "payments", "region": region, "version": version, "instance": f"{region}-{version}:80"}
            errors = requests * (share + rng.uniform(0.001, 0.003, len(TIMES)))
            yield counter("http_requests_total", {**labels, "code": "500"}, TIMES, errors)
            yield counter("http_requests_total", {**labels, "code": "200"}, TIMES, requests - errors)
    yield counter("retries_total", {"service": "orders"}, TIMES, 100 * failing + rng.uniform(4, 5, len(TIMES)))
    yield "queue_depth", {"service": "mail"}, TIMES, rng.normal(40, 2, len(TIMES))


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    with prometheus_server(tmp_path_factory.mktemp("shop"), list(shop())) as server:
        yield Config(providers=prometheus_at(server.url))


def test_why_names_the_version_and_what_moves_with_the_symptom(config):
    answer = "\n".join(why(config, pull(config, REQUEST), ["payments", "errors"]))
    assert "errors now follow version=2.31" in answer
    assert "instance=" not in answer
    assert "region=" not in answer
    assert "Began to move with payments" in answer
    assert "orders" in answer
    assert "mail" not in answer


def test_every_investigation_says_what_the_symptom_follows(config):
    assert "version=2.31" in summarise(pull(config, REQUEST)).correlations[0]


def test_why_says_when_the_metric_has_not_changed(config):
    (answer,) = why(config, pull(config, REQUEST), ["mail", "queue_depth"])
    assert "has not changed" in answer


def test_a_mistyped_metric_gets_a_suggestion(config):
    with pytest.raises(InputError, match="Did you mean payments"):
        why(config, pull(config, REQUEST), ["paymnts"])


@pytest.mark.parametrize(
    ("labels", "said"),
    [
        ({"regoin": "eu"}, ['No series has the label "regoin". Did you mean region?']),
        ({"region": "eu"}, []),
        ({"cluster": "main"}, []),
    ],
)
def test_a_misspelt_label_is_named(config, labels, said):
    assert summarise(pull(config, Request(at=REQUEST.at, until=END, labels=labels))).unseen == said
