"""Snapshots as folders that people can read, edit and replay."""

import gzip
import io
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime, tzinfo
from pathlib import Path

import msgspec
import numpy as np

from bot.errors import InputError, writing_to
from bot.files.archive import as_folder, is_archive
from bot.files.grid import to_frame
from bot.files.headers import exported_headers
from bot.files.incident import INCIDENT, Cause, decode_file, encode_incident, read_cause, read_incident
from bot.files.packing import encode_numpy
from bot.files.table import read_table
from bot.files.writing import to_csv
from bot.investigate.markdown import postmortem
from bot.investigate.report import Report
from bot.investigate.snapshot import Snapshot
from bot.investigate.wording import listed
from detectors.case import Case
from detectors.counters import as_rates
from detectors.frame import Frame
from detectors.seconds import DAY, HOUR

METRICS = "metrics.csv.gz"
DETAILS = "details.json"
"""All that a live investigation knew beyond the numbers. Optional."""
AFTERMATH_SECONDS, AFTERMATH_STEPS = HOUR, 60
"""How far past a chosen moment a replay looks, whichever is longer: further on are other incidents."""
PAGE_DELAY = DAY
"""Seconds by which a page may follow the last row. Any later, and the two files do not belong together."""


def read_snapshot(path: Path, tz: tzinfo = UTC) -> Snapshot:
    """Read a folder, an exported zip, or a CSV file, whose last row is the moment in question."""
    if not (path.is_dir() or is_archive(path)):
        return _read_csv(path, tz)
    with as_folder(path) as folder:
        return _read_folder(folder, tz)


def causes_under(folder: Path) -> dict[Path, Cause | None]:
    """Each snapshot at any depth, as a folder or a zip, with its recorded cause."""
    causes = {}
    for path in sorted([*(found.parent for found in folder.rglob(INCIDENT)), *folder.rglob("*.zip")]):
        with as_folder(path, only=INCIDENT) as unpacked:
            # A zip beside the folder that it was unpacked to is the same incident.
            if (unpacked / INCIDENT).exists() and not (is_archive(path) and path.with_suffix("") in causes):
                causes[path] = read_cause(unpacked / INCIDENT)
    return causes


def moved_to(snapshot: Snapshot, at: int, tz: tzinfo = UTC) -> Snapshot:
    """The same data, asked about another moment."""
    frame = snapshot.case.frame
    if not frame.start <= at <= frame.end + frame.step:
        raise _outside(frame, "that time", tz)
    end = at + max(AFTERMATH_SECONDS, AFTERMATH_STEPS * frame.step)
    dropped = max(0, frame.end - end)

    def cut(_: str, part: Frame) -> Frame:
        return replace(part, values=part.values[:, : max(1, part.values.shape[1] - dropped // part.step)])

    return _map_frames(replace(snapshot, case=replace(snapshot.case, alert_time=at)), cut)


def write_snapshot(snapshot: Snapshot, folder: Path, cause: Sequence[str] = ()) -> None:
    """`cause` is the components that people found to be at fault, for `backtest`."""
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in _files(snapshot, cause).items():
            (folder / name).write_bytes(content)


def export_archive(snapshot: Snapshot, reports: Sequence[Report], tz: tzinfo, cause: Sequence[str] = ()) -> bytes:
    """A zip that unpacks to a snapshot folder, with `timeline.md` made from the reports that were posted, in order."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("timeline.md", postmortem(reports, tz))
        for name, content in _files(snapshot, cause).items():
            archive.writestr(name, content, zipfile.ZIP_STORED if name.endswith(".gz") else None)
    return buffer.getvalue()


def _files(snapshot: Snapshot, cause: Sequence[str]) -> dict[str, bytes]:
    files = {INCIDENT: encode_incident(snapshot.case, cause)}

    def set_aside(name: str, frame: Frame) -> Frame:
        if frame.values.size:
            files[name] = gzip.compress(to_csv(frame.times, frame.series, frame.values), compresslevel=1, mtime=0)
        return replace(frame, values=frame.values[:0])

    files[DETAILS] = msgspec.json.encode(_map_frames(snapshot, set_aside), enc_hook=encode_numpy)
    return files


def _read_csv(path: Path, tz: tzinfo) -> Snapshot:
    table = read_table(path, tz)
    frame = as_rates(to_frame(table))
    early = int(np.sum(table.times < frame.start - frame.step))
    left_out = [f"{early:,} of the file's rows, from before a very long gap"] if early else []
    if table.unread:
        left_out.append(f"the words under {listed([repr(header) for header in table.unread])}")
    return Snapshot(Case(frame, frame.end), left_out=left_out)


def _read_folder(folder: Path, tz: tzinfo) -> Snapshot:
    if not (folder / INCIDENT).exists():
        raise InputError(f"{folder} is not a snapshot: it has no {INCIDENT}")
    incident = read_incident(folder / INCIDENT, tz)
    if (folder / DETAILS).exists():
        outline = decode_file(folder / DETAILS, Snapshot)
        snapshot = _map_frames(outline, lambda name, frame: _filled(frame, _unzipped_or(folder / name), tz))
    else:
        snapshot = _read_csv(_unzipped_or(folder / METRICS), tz)
    frame = snapshot.case.frame
    paged = incident.alert_series
    if not frame.start - frame.step <= incident.alert_time <= frame.end + PAGE_DELAY + frame.step:
        raise _outside(frame, f"{folder / INCIDENT}: alert_time", tz)
    if paged and paged not in frame.rows and paged != snapshot.case.alert_series:
        raise InputError(f"{folder / INCIDENT}: alert_series {paged!r} is not a column of the metrics")
    case = replace(
        snapshot.case,
        alert_time=incident.alert_time,
        alert_series=paged,
        calls=incident.calls,
        events=incident.events,
    )
    if paged and not (folder / DETAILS).exists():
        case = replace(case, alert_component=frame.series[frame.rows[paged]].component)
    return replace(snapshot, case=case)


def _unzipped_or(path: Path) -> Path:
    """People unpack a CSV to look at it."""
    return path.with_suffix("") if not path.exists() and path.with_suffix("").exists() else path


def _filled(outline: Frame, path: Path, tz: tzinfo) -> Frame:
    """The numbers come from the CSV, which may have been edited, and what each column means from the outline."""
    if not outline.series or not outline.values.shape[1]:
        return replace(outline, values=np.empty((len(outline.series), outline.values.shape[1])))
    frame = to_frame(read_table(path, tz), outline.step)
    known = dict(zip(exported_headers(outline.series), outline.series, strict=True))
    return replace(frame, series=[known.get(series.key, series) for series in frame.series])


def _map_frames(snapshot: Snapshot, change: Callable[[str, Frame], Frame]) -> Snapshot:
    """Pass each of a snapshot's frames, with the name of its file, through `change`."""
    case = replace(
        snapshot.case,
        frame=change(METRICS, snapshot.case.frame),
        earlier={days: change(f"earlier-{days}d.csv.gz", frame) for days, frame in snapshot.case.earlier.items()},
    )
    breakdowns = [
        replace(
            breakdown,
            values=change(f"breakdown-{number}.csv.gz", breakdown.values),
            traffic=breakdown.traffic and change(f"breakdown-{number}-traffic.csv.gz", breakdown.traffic),
        )
        for number, breakdown in enumerate(snapshot.breakdowns, 1)
    ]
    return replace(snapshot, case=case, breakdowns=breakdowns)


def _outside(frame: Frame, what: str, tz: tzinfo) -> InputError:
    start, end = (f"{datetime.fromtimestamp(edge, tz):%Y-%m-%d %H:%M}" for edge in (frame.start, frame.end))
    return InputError(f"{what} is outside the data, which runs from {start} to {end} {tz}")
