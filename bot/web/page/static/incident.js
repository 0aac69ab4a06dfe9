// Every finding of one incident, in time order, on one time axis.

import { Axis, addMoves } from "./axis.js";
import { Chart } from "./chart.js";
import { ask, byId, clock, element, exactClock, fullMoment, setTitle } from "./page.js";

const LEAST_BEFORE = 1800;

function caption(tag, line, step, ...tags) {
  return element(
    tag,
    { className: line.type },
    element("time", {}, (step < 60 ? exactClock : clock)(line.time)),
    element("strong", {}, line.component),
    ` ${line.text}`,
    ...tags.filter(Boolean).map((text) => element("span", { className: "tag" }, text)),
  );
}

function figure({ line, curve, label, tool, changed }, incident, axis) {
  const tags = [line.paged && "paged", !changed && "no change", line.recovered && "recovered", label && `labelled ${label}`];
  const node = element("figure", {}, caption("figcaption", line, incident.step, ...tags));
  node.querySelector("time").hidden = !changed;
  if (!curve) return node;
  const canvas = element("canvas", { role: "img", ariaLabel: `${line.component} ${line.text}` });
  const chart = new Chart(canvas, axis, curve, (from, to) => axis.show(from, to));
  chart.usual = line.mix || line.usual?.includes(null) ? null : line.usual;
  chart.rules = [
    ...incident.events
      .filter((event) => event.kind !== "victims")
      // Where their words would overlap, the event closest to this change keeps them.
      .sort((a, b) => Math.abs(a.time - line.time) - Math.abs(b.time - line.time))
      .map((event) => ({ time: event.time, colour: "last-week", text: `${event.component} ${event.text}`.slice(0, 40) })),
    ...(changed ? [{ time: line.time, colour: "real", text: "" }] : []),
  ];
  const links = element("div", { className: "bar" });
  if (tool) links.append(element("a", { href: tool }, "Label this signal"));
  if (/^https?:\/\//.test(line.link)) links.append(element("a", { href: line.link, rel: "noreferrer" }, "Open the query"));
  node.append(canvas, links);
  return node;
}

function show(incident) {
  setTitle(incident.headline);
  byId("when").textContent = `Incident ${incident.id} · ${fullMoment(incident.at)}`;
  const remarks = incident.cause ? [...incident.remarks, `Recorded cause: ${incident.cause}`] : incident.remarks;
  byId("remarks").append(...remarks.map((text) => element("p", {}, text)));
  document.querySelector("main").hidden = false;

  const axis = new Axis(incident.start, incident.end, incident.step);
  addMoves(axis);
  const onset = incident.onset ?? incident.start;
  axis.show(onset - Math.max(2 * (incident.end - onset), LEAST_BEFORE), incident.end);
  const lines = [
    ...incident.events.map((line) => [line.time, caption("p", line, incident.step)]),
    ...incident.findings.map((finding) => [finding.line.time, figure(finding, incident, axis)]),
  ];
  for (const [, node] of lines.sort((a, b) => a[0] - b[0])) byId("lines").append(node);
}

const incident = await ask("data");
if (incident) show(incident);
