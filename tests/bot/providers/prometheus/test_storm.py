import time
from itertools import groupby

from sqlalchemy import select

from bot.incidents.grouping import group_alerts
from bot.incidents.intake import receive
from bot.incidents.update import update_incident
from bot.store.database import reading
from bot.store.models import Incident
from bot.tasks.runtime import Runtime
from tests.bot.providers.prometheus.asking import config_for
from tests.fakes.outages import shop, storm_from_a_dead_node
from tests.servers.prometheus import prometheus_server


def test_a_node_dies_and_forty_alerts_make_one_incident_that_names_it(tmp_path, engine):
    cluster = shop(int(time.time()) // 60 * 60, minutes=60)
    alerts = storm_from_a_dead_node(cluster)
    assert len(alerts) >= 40
    now = cluster.end - 30

    def incidents():
        with reading(engine) as session:
            return session.scalars(select(Incident)).all()

    with prometheus_server(tmp_path / "server", cluster.series()) as server:
        runtime = Runtime(config_for(server.url), engine, clock=lambda: now)
        # The stack's Alertmanager sends a notification for each namespace.
        for _, notified in groupby(alerts, lambda alert: (alert.name, alert.labels["namespace"])):
            now += 0.5
            receive(engine, runtime.config, list(notified), [], now)
            group_alerts(runtime, 0)
            for incident in incidents():
                if not incident.report:
                    update_incident(runtime, incident.id)
        now += 30
        group_alerts(runtime, 0)
    (incident,) = incidents()
    assert "worker-3" in incident.report.headline
    folded = {line.component for line in incident.report.timeline if line.explained_by == "worker-3"}
    assert folded >= {alert.labels["deployment"] for alert in alerts if "deployment" in alert.labels}
