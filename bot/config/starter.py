"""The files that `init` writes."""

import json
import re

import yaml

from bot.errors import InputError
from bot.slack.manifest import manifest

TOKEN_FILE = "/etc/alertmanager/whatchanged-token"

CONFIG = """\
# ${{NAME}} reads the environment. docs/configuration.md lists every setting.
slack:
  bot_token: ${{SLACK_BOT_TOKEN}}
  {transport}
  channel: {channel}  # for incidents that have no page to reply to; the id is under the channel's About
providers:
  prometheus:
    type: prometheus
    url: {prometheus}
timezone: UTC  # the team's, such as Europe/Berlin: for daily patterns, charts and typed times
http:
  listen: 127.0.0.1:8080  # 0.0.0.0:8080 if Alertmanager runs on another machine
{public_url}webhooks:
  alertmanager:
    token: ${{ALERTMANAGER_TOKEN}}
"""

ROUTE = """\
# Merge this into alertmanager.yml. `default` stands for the receiver that your top-level route has now.
route:
  receiver: default
  routes:
    # First. `continue: true` lets every alert go on to your own routes.
    - receiver: whatchanged
      continue: true
      group_wait: 5s
      group_interval: 30s
    # Your own routes go here.
    # Last, and keep it: once any route has matched, Alertmanager no longer falls back on the top-level
    # receiver, so without this the alerts that match none of your routes would page nobody.
    - receiver: default
receivers:
  - name: default
  - name: whatchanged
    webhook_configs:
      - url: {url}  # the bot, as Alertmanager reaches it
        send_resolved: true
        http_config:
          authorization:
            credentials_file: {token_file}  # holds the value of ALERTMANAGER_TOKEN
"""


def starter_files(prometheus: str, channel: str, public_url: str) -> dict[str, str]:
    """The config, the manifest and the route, by file name."""
    if not re.fullmatch(r"https?://[^\s/@]+(/\S*)?", prometheus):
        raise InputError("--prometheus takes a URL such as http://localhost:9090; credentials go in the config")
    if public_url and not re.fullmatch(r"https://[^\s/@]+(/[^\s?#]*)?", public_url):
        raise InputError("--public-url takes an https:// URL, since Slack calls no other")
    if channel and not re.fullmatch(r"[CG][A-Z0-9]{8,}", channel):
        raise InputError("--channel takes an id such as C0123456789, shown at the foot of the channel's About tab")
    config = CONFIG.format(
        transport="signing_secret: ${SLACK_SIGNING_SECRET}" if public_url else "app_token: ${SLACK_APP_TOKEN}",
        channel=channel or "C0123456789",
        prometheus=json.dumps(prometheus),
        public_url=f"  public_url: {json.dumps(public_url)}\n" if public_url else "",
    )
    address = public_url.rstrip("/") or "http://127.0.0.1:8080"
    return {
        "config.yaml": config,
        "slack-manifest.yaml": yaml.safe_dump(manifest(public_url), sort_keys=False, width=120),
        "alertmanager-route.yaml": ROUTE.format(
            url=json.dumps(f"{address}/webhooks/alertmanager"), token_file=TOKEN_FILE
        ),
    }
