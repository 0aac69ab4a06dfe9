"""A Slack workspace on loopback, which the real Bolt client talks to and which refuses what Slack refuses.

with FakeSlack() as slack:
    ...  # start the bot with slack.config()
    page = slack.page("[FIRING:1] CartErrors cart")
    summary = eventually(lambda: slack.replies(page))[0]
    slack.click(summary, "Mute for 1 h", near="cart")
"""

from tests.fakes.slack.limits import breaches
from tests.fakes.slack.people import FakeSlack
from tests.fakes.slack.workspace import BOT_USER, CHANNEL, USER, controls, text_of

__all__ = ["BOT_USER", "CHANNEL", "USER", "FakeSlack", "breaches", "controls", "text_of"]
