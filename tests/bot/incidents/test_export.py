from datetime import UTC

import pytest

from bot.files.snapshot import read_snapshot
from bot.incidents.export import export_incident
from bot.investigate.summary import summarise


@pytest.mark.parametrize(("label", "near"), [("Mute for 1 h", "payments"), ("Not related", "")])
def test_an_export_replays_to_what_slack_shows_after_a_click(bot, tmp_path, label, near):
    bot.world.calls = []
    bot.fault("search", "error_ratio", 10)
    _, summary = bot.paged()
    bot.fire("SearchErrors", "search")
    bot.click(summary, label, near)
    for incident in bot.all():
        (archive := tmp_path / f"{incident.id}.zip").write_bytes(export_incident(bot.engine, incident.id, UTC))
        replayed = summarise(read_snapshot(archive))
        assert (replayed.headline, replayed.findings) == (incident.report.headline, incident.report.findings)
