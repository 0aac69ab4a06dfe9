from pathlib import Path

import pytest

from bot.config import Config
from bot.config.load import VARIABLE, load_config
from bot.config.web import WebhooksConfig
from bot.errors import ConfigError
from bot.providers.registry import CLASSES

PROVIDERS = "providers:\n  prom:\n    type: prometheus\n    url: http://localhost:9090\n"
SLACK = "slack:\n  bot_token: ${TEST_BOT_TOKEN}\n  app_token: xapp-1\n  channel: C0123456789\n"


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8", **options):
        (tmp_path / "config.yaml").write_text(text, encoding=encoding)
        return load_config(tmp_path / "config.yaml", **options)

    return load


def test_variables_are_text_and_never_yaml(load, monkeypatch):
    monkeypatch.setenv("TEST_BOT_TOKEN", "xoxb-a: [b #c\n")
    assert load(PROVIDERS + SLACK).slack.bot_token.get_secret_value() == "xoxb-a: [b #c"


def test_investigating_does_not_need_slacks_variables(load):
    assert load(PROVIDERS + SLACK, serving=False).slack is None


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows(load, encoding):
    assert list(load(PROVIDERS.replace("\n", "\r\n"), encoding).providers) == ["prom"]


def test_a_section_whose_lines_are_commented_out_is_absent(load):
    assert load(PROVIDERS + "signals:\n#  - name: x\nhttp:\n  listen:\n").signals == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PROVIDERS + SLACK, "slack.bot_token: the environment variable TEST_BOT_TOKEN is not set"),
        (PROVIDERS + "databse: x", "databse: unknown key; the nearest valid one is `database`"),
        (PROVIDERS + "    link_ur: http://a", "link_ur: unknown key; the nearest valid one is `link_url`"),
        (PROVIDERS + "signals: [{name: a, query: b, knd: errors}]", "signals.0.knd: .* `kind`"),
        (PROVIDERS + PROVIDERS, "line 5: .*`providers` appears twice"),
        (PROVIDERS + "\tdatabase: x", "line 5: not valid YAML: found a tab; indent with spaces"),
        (PROVIDERS + "retention: 6m", "`m` is minutes"),
        (PROVIDERS + "calls: {cart: db}", r"calls\.cart: expected a list"),
        (PROVIDERS + "webhooks: {events: {token: $EVENTS_TOKEN}}", r"events\.token: write an environment variable as"),
        (PROVIDERS + "    bearer_token: ${ TOKEN }", "write an environment variable as"),
        (PROVIDERS + "deadline: 20", "deadline: write a duration with its unit"),
        (PROVIDERS + "timezone: Mars/Olympus", "timezone: invalid timezone"),
        ("providers: {prom: {url: 'http://a'}}", "needs a `type`"),
        ("providers: {prom: {type: Prometheus}}", r"providers\.prom\.type: write one of 'prometheus', "),
        ("providers: {prom: {type: prometheus, url: nowhere}}", r"providers\.prom\.url: "),
        (PROVIDERS + "    password: ${PASSWORD:-admin}", "takes no default"),
        (PROVIDERS + "    password: 2025-13-45", "put it in quotes"),
        (PROVIDERS + "signals: &self [*self]", "contains itself"),
        ("".join(f"k{n}: &k{n} [{f'*k{n - 1}, ' * 50 * (n > 0)}1]\n" for n in range(6)), "up to 500,000 values"),
        ("database: x", "providers: is required"),
        ("", "with at least `providers`"),
    ],
)
def test_mistakes_are_named(load, text, message):
    with pytest.raises(ConfigError, match=message):
        load(text)


@pytest.mark.parametrize(
    "line",
    [
        "pasword: hunter2",
        'password: "hunter2',
        "password: *hunter2",
        "password: !hunter2",
        "password: !a!hunter2",
        "concurrency: hunter2",
    ],
)
def test_errors_do_not_quote_values(load, line):
    with pytest.raises(ConfigError) as raised:
        load(f"{PROVIDERS}    {line}")
    assert "hunter2" not in str(raised.value)


def test_a_missing_file_points_at_init(tmp_path):
    with pytest.raises(ConfigError, match="whatchanged init"):
        load_config(tmp_path / "none.yaml")


def test_the_example_shows_every_provider_and_sender(monkeypatch):
    path = Path(__file__).parents[3] / "config.example.yaml"
    for name in VARIABLE.findall(path.read_text()):
        monkeypatch.setenv(name, "a-long-enough-dummy-secret")
    config = load_config(path)
    assert {settings.type for settings in config.providers.values()} == set(CLASSES)
    assert config.webhooks.model_fields_set == set(WebhooksConfig.model_fields)
    assert config.model_fields_set == set(Config.model_fields)


def test_a_token_with_a_stray_character_is_refused_unshown(load, monkeypatch):
    monkeypatch.setenv("TEST_BOT_TOKEN", "xoxb-dummy\u200b")
    with pytest.raises(ConfigError, match="stray character") as refusal:
        load(PROVIDERS + SLACK)
    assert "dummy" not in str(refusal.value)
