"""The pages that the bot serves."""

from msgspec.structs import replace
from sqlalchemy.orm import Session
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from bot.errors import InputError
from bot.investigate.report import Report
from bot.learning.labels import labels_on
from bot.learning.past import NOT_KEPT, cause_text, charted_lines, load_evidence
from bot.store.database import reading
from bot.store.labels import PastIncident
from bot.store.models import Incident
from bot.tasks.runtime import Runtime
from bot.web.page.curves import curve_of
from bot.web.page.links import BadLinkError, Grant, sign, verify
from bot.web.page.responses import data, document, problem, static_files
from bot.web.page.signal_sheet import SignalSheet
from bot.web.page.tool import Sheet, tool_routes
from detectors.case import Case


def page_routes(runtime: Runtime) -> list[BaseRoute]:
    """None without a public URL."""
    config = runtime.config
    if config.http.public_url is None:
        return []

    def page(request: Request) -> Response:
        try:
            verify(config, "incident", request.path_params["token"], runtime.clock())
        except BadLinkError:
            return document("incident.html", 403)
        return document("incident.html")

    def contents(request: Request) -> Response:
        try:
            return data(_incident(runtime, verify(config, "incident", request.path_params["token"], runtime.clock())))
        except InputError as error:
            return problem(error, 403 if isinstance(error, BadLinkError) else 404)

    def open_sheet(token: str) -> Sheet:
        grant = verify(config, "signal", token, runtime.clock())
        with reading(runtime.engine) as session:
            report, case = _evidence(session, grant)
        keys = [line.key for line in charted_lines(report) if line.id == grant.line and line.key in case.frame.rows]
        if not keys:
            raise InputError("That finding is no longer in the incident.")
        known = case.frame.take([case.frame.rows[keys[0]]])
        return SignalSheet(runtime.engine, config, known, grant.author, runtime.clock)

    incident = [Route("/incident/{token}/", page), Route("/incident/{token}/data", contents)]
    return [*incident, *tool_routes("/signal", open_sheet), static_files()]


def _evidence(session: Session, grant: Grant) -> tuple[Report, Case]:
    report, case = load_evidence(session, grant.incident)
    if case.alert_time != grant.at:
        raise InputError(NOT_KEPT)
    return report, case


def _incident(runtime: Runtime, grant: Grant) -> dict[str, object]:
    with reading(runtime.engine) as session:
        report, case = _evidence(session, grant)
        past = session.get_one(PastIncident, grant.incident)
        marks = {label.line_id: label.mark for label in labels_on(session, grant.incident)}
        incident = session.get(Incident, grant.incident)
    # Whoever may not click in Slack may not label through a link that they can merely see.
    channel, slack = incident.channel if incident else past.channel, runtime.slack
    open_to_all = not slack.allowed_users and channel not in slack.shared_channels
    frame, findings, changed = case.frame, [], {line.key for line in report.timeline}
    for line in charted_lines(report):
        finding: dict[str, object] = {"line": line, "label": marks.get(line.id, ""), "changed": line.key in changed}
        if (row := frame.rows.get(line.key)) is not None:
            finding["curve"] = curve_of(frame.start, frame.step, frame.values[row], frame.series[row].unit)
        if row is not None and open_to_all:
            # The link in the channel is everyone's, so that is all that is known of who labels through it.
            labelling = replace(grant, line=line.id, author=f"the page of incident {grant.incident}")
            finding["tool"] = f"../../signal/{sign(runtime.config, 'signal', labelling)}/"
        findings.append(finding)
    return {
        "id": grant.incident,
        "headline": report.headline,
        "remarks": [text for text in (report.reason, report.paged, *report.correlations, *report.unseen) if text],
        "cause": cause_text(past.cause, past.cause_note),
        "start": frame.start,
        "end": frame.end,
        "step": frame.step,
        "at": case.alert_time,
        "onset": report.onset,
        "events": [line for line in report.timeline if line.type == "event"],
        "findings": findings,
    }
