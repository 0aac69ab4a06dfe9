"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "blobs",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("complete", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_blobs"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_blobs_name", "blobs", ["name"])
    op.create_table(
        "change_events",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("time", INTEGER, nullable=False),
        sa.Column("event", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_change_events"),
    )
    op.create_index("ix_change_events_time", "change_events", ["time"])
    op.create_table(
        "incidents",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("opened_at", sa.Double(), nullable=False),
        sa.Column("active_at", sa.Double(), nullable=False),
        sa.Column("closed_at", sa.Double(), nullable=True),
        sa.Column("stopped_by", sa.Text(), nullable=False),
        sa.Column("at", INTEGER, nullable=False),
        sa.Column("lookback", INTEGER, nullable=True),
        sa.Column("component", sa.Text(), nullable=False),
        sa.Column("labels", sa.LargeBinary(), nullable=False),
        sa.Column("environment", sa.LargeBinary(), nullable=False),
        sa.Column("elsewhere", sa.LargeBinary(), nullable=False),
        sa.Column("asked_by", sa.Text(), nullable=False),
        sa.Column("paged_on", sa.Text(), nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("thread_ts", sa.Text(), nullable=False),
        sa.Column("permalink", sa.Text(), nullable=False),
        sa.Column("show_all", sa.Boolean(), nullable=False),
        sa.Column("report", sa.LargeBinary(), nullable=True),
        sa.Column("suspect", sa.Text(), nullable=False),
        sa.Column("chart", sa.LargeBinary(), nullable=True),
        sa.Column("chart_drawn_at", sa.Double(), nullable=False),
        sa.Column("chart_file", sa.Text(), nullable=False),
        sa.Column("chart_uploaded_at", sa.Double(), nullable=False),
        sa.Column("chart_shown", sa.Text(), nullable=False),
        sa.Column("failure", sa.Text(), nullable=False),
        sa.Column("pull_at", sa.Double(), nullable=True),
        sa.Column("recovered_at", sa.Double(), nullable=True),
        sa.Column("told", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_incidents"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_incidents_channel_thread_ts", "incidents", ["channel", "thread_ts"])
    op.create_index("ix_incidents_closed_at", "incidents", ["closed_at"])
    op.create_index("ix_incidents_opened_at", "incidents", ["opened_at"])
    op.create_index("ix_incidents_paged_on", "incidents", ["paged_on"])
    op.create_index("ix_incidents_state", "incidents", ["state"])
    op.create_table(
        "paces",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("clear_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("key", name="pk_paces"),
    )
    op.create_table(
        "past_incidents",
        sa.Column("id", INTEGER, autoincrement=False, nullable=False),
        sa.Column("at", INTEGER, nullable=False),
        sa.Column("environment", sa.LargeBinary(), nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("permalink", sa.Text(), nullable=False),
        sa.Column("suspect", sa.Text(), nullable=False),
        sa.Column("traits", INTEGER, nullable=False),
        sa.Column("cause", sa.Text(), nullable=True),
        sa.Column("cause_note", sa.Text(), nullable=False),
        sa.Column("cause_author", sa.Text(), nullable=False),
        sa.Column("cause_at", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_past_incidents"),
    )
    op.create_table(
        "pending",
        sa.Column("task", sa.Text(), nullable=False),
        sa.Column("subject", INTEGER, nullable=False),
        sa.Column("due_at", sa.Double(), nullable=False),
        sa.Column("requested_at", sa.Double(), nullable=True),
        sa.Column("attempts", INTEGER, nullable=False),
        sa.PrimaryKeyConstraint("task", "subject", name="pk_pending"),
    )
    op.create_index("ix_pending_due_at", "pending", ["due_at"])
    op.create_table(
        "signals",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("series", sa.LargeBinary(), nullable=False),
        sa.Column("step", INTEGER, nullable=False),
        sa.Column("opened_at", sa.Double(), nullable=False),
        sa.Column("filled", sa.LargeBinary(), nullable=False),
        sa.Column("revision", INTEGER, nullable=False),
        sa.Column("trained_revision", INTEGER, nullable=False),
        sa.Column("trained_at", sa.Double(), nullable=False),
        sa.Column("training", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_signals"),
        sa.UniqueConstraint("digest", name="uq_signals_digest"),
    )
    op.create_table(
        "watches",
        sa.Column("provider", sa.Text(), nullable=False),
        sa.Column("outlook", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("provider", name="pk_watches"),
    )
    op.create_table(
        "acknowledgements",
        sa.Column("incident_id", INTEGER, nullable=False),
        sa.Column("line_id", sa.Text(), nullable=False),
        sa.Column("user", sa.Text(), nullable=False),
        sa.Column("at", INTEGER, nullable=False),
        sa.ForeignKeyConstraint(
            ["incident_id"], ["incidents.id"], name="fk_acknowledgements_incident_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("incident_id", "line_id", name="pk_acknowledgements"),
    )
    op.create_table(
        "alerts",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("incident_id", INTEGER, nullable=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("started", INTEGER, nullable=False),
        sa.Column("resolved", INTEGER, nullable=True),
        sa.Column("received_at", sa.Double(), nullable=False),
        sa.Column("seen_at", sa.Double(), nullable=False),
        sa.Column("alert", sa.LargeBinary(), nullable=False),
        sa.Column("doubt", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["incident_id"], ["incidents.id"], name="fk_alerts_incident_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_alerts"),
        sa.UniqueConstraint("key", name="uq_alerts_key"),
    )
    op.create_index("ix_alerts_incident_id", "alerts", ["incident_id"])
    op.create_index("ix_alerts_seen_at", "alerts", ["seen_at"])
    op.create_table(
        "blob_parts",
        sa.Column("blob_id", INTEGER, nullable=False),
        sa.Column("number", INTEGER, nullable=False),
        sa.Column("compressed", sa.Boolean(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["blob_id"], ["blobs.id"], name="fk_blob_parts_blob_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("blob_id", "number", name="pk_blob_parts"),
    )
    op.create_index("ix_blob_parts_compressed", "blob_parts", ["compressed"])
    op.create_table(
        "evidence",
        sa.Column("incident_id", INTEGER, nullable=False),
        sa.Column("report", sa.LargeBinary(), nullable=False),
        sa.Column("snapshot", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["incident_id"], ["past_incidents.id"], name="fk_evidence_incident_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("incident_id", name="pk_evidence"),
    )
    op.create_table(
        "interactions",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("received_at", sa.Double(), nullable=False),
        sa.Column("asked", sa.LargeBinary(), nullable=False),
        sa.Column("incident_id", INTEGER, nullable=True),
        sa.Column("reply", sa.LargeBinary(), nullable=True),
        sa.Column("picture_file", sa.Text(), nullable=False),
        sa.Column("picture_uploaded_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["incident_id"], ["incidents.id"], name="fk_interactions_incident_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_interactions"),
        sa.UniqueConstraint("key", name="uq_interactions_key"),
    )
    op.create_index("ix_interactions_incident_id", "interactions", ["incident_id"])
    op.create_index("ix_interactions_received_at", "interactions", ["received_at"])
    op.create_table(
        "labels",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("signal_id", INTEGER, nullable=False),
        sa.Column("mark", sa.Text(), nullable=False),
        sa.Column("start", INTEGER, nullable=False),
        sa.Column("end", INTEGER, nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("undone_by", sa.Text(), nullable=False),
        sa.Column("incident_id", INTEGER, nullable=True),
        sa.Column("line_id", sa.Text(), nullable=False),
        sa.Column("size", sa.Double(), nullable=False),
        sa.Column("ongoing", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["signal_id"], ["signals.id"], name="fk_labels_signal_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_labels"),
    )
    op.create_index("ix_labels_incident_id", "labels", ["incident_id"])
    op.create_index("ix_labels_signal_id", "labels", ["signal_id"])
    op.create_table(
        "mutes",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("component", sa.Text(), nullable=False),
        sa.Column("metrics", sa.LargeBinary(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("environment", sa.LargeBinary(), nullable=False),
        sa.Column("level", sa.Double(), nullable=True),
        sa.Column("user", sa.Text(), nullable=False),
        sa.Column("created_at", INTEGER, nullable=False),
        sa.Column("expires_at", INTEGER, nullable=False),
        sa.Column("until_retrained", sa.Boolean(), nullable=False),
        sa.Column("incident_id", INTEGER, nullable=True),
        sa.ForeignKeyConstraint(["incident_id"], ["incidents.id"], name="fk_mutes_incident_id", ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("id", name="pk_mutes"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_mutes_expires_at", "mutes", ["expires_at"])
    op.create_index("ix_mutes_incident_id", "mutes", ["incident_id"])
    op.create_table(
        "news",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("incident_id", INTEGER, nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("blocks", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["incident_id"], ["incidents.id"], name="fk_news_incident_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_news"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_news_incident_id", "news", ["incident_id"])
    op.create_table(
        "posts",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("incident_id", INTEGER, nullable=True),
        sa.Column("token", sa.Text(), nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("thread_ts", sa.Text(), nullable=False),
        sa.Column("attempted_at", sa.Double(), nullable=False),
        sa.Column("ts", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("deletions", INTEGER, nullable=False),
        sa.ForeignKeyConstraint(["incident_id"], ["incidents.id"], name="fk_posts_incident_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_posts"),
        sa.UniqueConstraint("key", name="uq_posts_key"),
    )
    op.create_index("ix_posts_attempted_at", "posts", ["attempted_at"])
    op.create_index("ix_posts_incident_id", "posts", ["incident_id"])
    op.create_index("ix_posts_ts", "posts", ["ts"])
    op.create_table(
        "reports",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("incident_id", INTEGER, nullable=False),
        sa.Column("report", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["incident_id"], ["incidents.id"], name="fk_reports_incident_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_reports"),
    )
    op.create_index("ix_reports_incident_id", "reports", ["incident_id"])
    op.create_table(
        "signal_points",
        sa.Column("signal_id", INTEGER, nullable=False),
        sa.Column("step", INTEGER, nullable=False),
        sa.Column("start", INTEGER, nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["signal_id"], ["signals.id"], name="fk_signal_points_signal_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("signal_id", "step", "start", name="pk_signal_points"),
    )
    op.create_table(
        "traits",
        sa.Column("incident_id", INTEGER, nullable=False),
        sa.Column("trait", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["incident_id"], ["past_incidents.id"], name="fk_traits_incident_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("incident_id", "trait", name="pk_traits"),
    )
    op.create_index("ix_traits_trait_incident_id", "traits", ["trait", "incident_id"])
    op.create_table(
        "pages",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("ts", sa.Text(), nullable=False),
        sa.Column("received_at", sa.Double(), nullable=False),
        sa.Column("page", sa.LargeBinary(), nullable=False),
        sa.Column("alert_id", INTEGER, nullable=True),
        sa.Column("incident_id", INTEGER, nullable=True),
        sa.Column("doubt", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["alert_id"], ["alerts.id"], name="fk_pages_alert_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["incident_id"], ["incidents.id"], name="fk_pages_incident_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_pages"),
    )
    op.create_index("ix_pages_alert_id", "pages", ["alert_id"])
    op.create_index("ix_pages_channel_ts", "pages", ["channel", "ts"], unique=True)
    op.create_index("ix_pages_incident_id", "pages", ["incident_id"])
    op.create_index("ix_pages_received_at", "pages", ["received_at"])
    if op.get_bind().dialect.name == "postgresql":
        from procrastinate.schema import SchemaManager

        op.get_bind().exec_driver_sql(SchemaManager.get_schema().replace("%", "%%"))
