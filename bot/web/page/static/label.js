// The labelling tool. The server holds the labels: each stroke is saved, and what comes back is drawn.

import { Axis, DAY, addMoves } from "./axis.js";
import { Chart } from "./chart.js";
import { ask, byId, element, onKeys, setTitle } from "./page.js";

const FIRST_POINTS = 4320;
const EARLIER = { yesterday: DAY, "last-week": 7 * DAY };

function open(sheet) {
  const { start, step, values } = sheet.curve;
  const last = start + step * (values.length - 1);
  const axis = new Axis(start, last, step);
  let labels = sheet;
  let saving = Promise.resolve();

  const chart = new Chart(byId("chart"), axis, sheet.curve, (from, to, began, event) => {
    const brush = document.querySelector("[name=brush]:checked").value;
    const inside = labels.real.some(([first, end]) => began >= first - step / 2 && began <= end + step / 2);
    const mark = brush === "real" && (inside || event.shiftKey) ? "normal" : brush;
    send(mark, from - step / 2, to + step / 2);
  });
  const choose = (from, to) => axis.show(from, to);
  const overview = new Chart(byId("overview"), new Axis(start, last, step), sheet.curve, choose, { bare: true });

  // One at a time, so that strokes are saved in the order in which they were made.
  function send(mark, from = 0, to = 0) {
    saving = saving.then(async () => {
      labels = (await ask("labels", { mark, start: Math.max(Math.ceil(from), 0), end: Math.floor(to) })) ?? labels;
      refresh();
    });
  }

  function refresh() {
    const widened = (spans) => spans.map(([first, end]) => [first - step / 2, end + step / 2]);
    chart.shades = [
      { spans: widened(labels.real), colour: "real" },
      { spans: widened(labels.normal), colour: "normal", strip: true },
    ];
    chart.behind = Object.entries(EARLIER)
      .filter(([name]) => byId(name).checked)
      .map(([colour, lag]) => ({ colour, lag }));
    byId("status").textContent = progress(labels, last - start + step, step);
    axis.changed();
  }

  function jump(direction) {
    const middle = (axis.start + axis.end) / 2;
    const starts = labels.real.map(([first]) => first).filter((time) => (time - middle) * direction > step);
    if (starts.length) axis.pan((starts.at(direction > 0 ? 0 : -1) - middle) / axis.width);
  }

  let viewed;
  axis.addEventListener("change", () => {
    if (viewed?.shades === chart.shades && viewed.start === axis.start && viewed.end === axis.end) return;
    viewed = { shades: chart.shades, start: axis.start, end: axis.end };
    overview.shades = [{ spans: [[axis.start, axis.end]], colour: "faint" }, ...chart.shades];
    overview.redraw();
  });
  byId("chart").addEventListener("wheel", (event) => {
    event.preventDefault();
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) axis.pan(event.deltaX / chart.room);
    else axis.zoom(1.002 ** event.deltaY, chart.timeAt(event));
  });
  byId("rest").onclick = () => send("rest", axis.start - step / 2, axis.end + step / 2);
  byId("undo").onclick = () => send("undo");
  for (const name of Object.keys(EARLIER)) byId(name).onchange = refresh;
  onKeys({ n: byId("rest").onclick, z: byId("undo").onclick, j: () => jump(-1), k: () => jump(1) });

  byId("series").hidden = sheet.names.length < 2;
  for (const name of sheet.names) byId("series").append(element("option", {}, name));
  byId("series").onchange = async ({ target }) => {
    chart.curve = overview.curve = (await ask(`data?series=${target.selectedIndex}`))?.curve ?? chart.curve;
    target.blur();
    refresh();
  };

  setTitle(sheet.title);
  byId("note").textContent = sheet.note;
  document.querySelector("main").hidden = false;
  addMoves(axis);
  axis.show(last - FIRST_POINTS * step, last);
  refresh();
}

function progress({ real, normal, needed }, seconds, step) {
  const covered = normal.reduce((total, [first, end]) => total + end - first + step, 0);
  const share = Math.min(Math.ceil((100 * covered) / seconds), 100);
  const counts = `${real.length} ${real.length === 1 ? "anomaly" : "anomalies"}, ${share}% marked normal.`;
  if (real.length >= needed && normal.length) return counts;
  return `${counts} A model needs ${needed} anomalies, and the time between them marked normal.`;
}

const sheet = await ask("data");
if (sheet) open(sheet);
