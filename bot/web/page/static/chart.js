// One series on a canvas. A column of pixels is drawn as its lowest and highest point, so a month is as quick as an
// hour and no spike is lost.

import { moment } from "./page.js";

const LEFT = 54;
const RIGHT = 6;
const TOP = 18;
const BOTTOM = 20;
const SHORTEST_DRAG = 3;
const TICK_ROOM = 80;

export class Chart {
  /** Set by the page: `behind` is [{lag, colour}], `usual` is [low, high], `rules` is [{time, colour, text}]. */
  behind = [];
  usual = null;
  rules = [];
  /** Each is {spans: [[start, end]], colour, strip}; a strip runs along the bottom only. */
  shades = [];
  /** The plot's width. */
  room = 1;

  /** `onDrag` is given the earlier and the later end of a drag, the time where it began, and its event. */
  constructor(canvas, axis, curve, onDrag, { bare = false } = {}) {
    Object.assign(this, { canvas, axis, curve, bare, drag: null, visible: false, waiting: false });
    axis.addEventListener("change", () => this.redraw());
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.redraw());
    new ResizeObserver(() => this.redraw()).observe(canvas);
    new IntersectionObserver((entries) => {
      this.visible = entries.at(-1).isIntersecting;
      this.redraw();
    }).observe(canvas);

    canvas.onpointerdown = (event) => {
      if (event.button !== 0) return;
      canvas.setPointerCapture(event.pointerId);
      this.drag = [this.timeAt(event), this.timeAt(event)];
      axis.point(this.drag[0]);
    };
    canvas.onpointermove = (event) => {
      if (this.drag) this.drag[1] = this.timeAt(event);
      axis.point(this.timeAt(event));
    };
    canvas.onpointerup = (event) => {
      const drag = this.drag;
      this.drag = null;
      if (drag && Math.abs(this.x(drag[1]) - this.x(drag[0])) >= SHORTEST_DRAG) onDrag(Math.min(...drag), Math.max(...drag), drag[0], event);
      this.redraw();
    };
    canvas.onpointercancel = () => {
      this.drag = null;
      axis.point(null);
    };
    canvas.onpointerleave = (event) => event.pointerType === "mouse" && axis.point(null);
  }

  x(time) {
    return LEFT + ((time - this.axis.start) / this.axis.width) * this.room;
  }

  timeAt(event) {
    const share = (event.clientX - this.canvas.getBoundingClientRect().left - LEFT) / this.room;
    return this.axis.start + Math.min(Math.max(share, 0), 1) * this.axis.width;
  }

  redraw() {
    if (this.waiting || !this.visible) return;
    this.waiting = true;
    requestAnimationFrame(() => {
      this.waiting = false;
      this.#draw();
    });
  }

  /** [x, lowest, highest] for each column of pixels that has points, with the curve moved `lag` seconds later. */
  #columns(lag) {
    const { start, step, values } = this.curve;
    const first = Math.max(Math.floor((this.axis.start - lag - start) / step), 0);
    const last = Math.min(Math.ceil((this.axis.end - lag - start) / step), values.length - 1);
    const together = Math.max(Math.round(this.axis.width / step / this.room), 1);
    const columns = [];
    // Groups start on multiples of their size, so that the curve does not shimmer as it is panned.
    for (let from = first - (first % together); from <= last; from += together) {
      let low = Infinity;
      let high = -Infinity;
      for (let point = from; point < from + together && point <= last; point++) {
        const value = values[point];
        if (value === null) continue;
        if (value < low) low = value;
        if (value > high) high = value;
      }
      if (low <= high) columns.push([this.x(start + lag + (from + (together - 1) / 2) * step), low, high]);
    }
    return columns;
  }

  #draw() {
    const { canvas } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    this.room = Math.max(width - LEFT - RIGHT, 1);
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const pen = canvas.getContext("2d");
    const style = getComputedStyle(canvas);
    const use = (colour, alpha = 1) => {
      pen.fillStyle = pen.strokeStyle = style.getPropertyValue(`--${colour}`);
      pen.globalAlpha = alpha;
    };
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui, sans-serif";

    const own = this.#columns(0);
    const [top, bottom] = [this.bare ? 4 : TOP, height - BOTTOM];
    const [low, high] = extent(own, this.usual);
    const y = (value) => bottom - ((value - low) / (high - low)) * (bottom - top);
    const box = { pen, use, top, bottom, y };
    this.#drawScales(box, low, high);

    pen.save();
    pen.beginPath();
    pen.rect(LEFT, top, this.room, bottom - top);
    pen.clip();
    this.#drawShades(box);
    for (const { lag, colour } of this.behind) {
      use(colour, 0.55);
      trace(pen, this.#columns(lag), y, 1);
    }
    use("curve");
    trace(pen, own, y, own.length > this.room / 2 ? 1 : 1.6);
    pen.restore();
    if (!this.bare) this.#drawRules(box);
  }

  #drawScales({ pen, use, top, bottom, y }, low, high) {
    const { factor } = this.curve;
    pen.textAlign = "right";
    for (const [value, digits] of this.bare ? [] : roundValues(low * factor, high * factor, (bottom - top) / 40)) {
      use("rule");
      pen.fillRect(LEFT, Math.round(y(value / factor)), this.room, 1);
      use("faint");
      pen.fillText(this.#worded(value, { maximumFractionDigits: digits }), LEFT - 5, y(value / factor) + 4, LEFT - 6);
    }
    pen.textAlign = "center";
    for (const [time, text] of this.axis.ticks(Math.max(this.room / TICK_ROOM, 3))) {
      use("rule");
      pen.fillRect(Math.round(this.x(time)), top, 1, bottom - top + 4);
      use("faint");
      pen.fillText(text, Math.min(this.x(time), LEFT + this.room + RIGHT - pen.measureText(text).width / 2), bottom + 15);
    }
  }

  #drawShades({ pen, use, top, bottom, y }) {
    if (this.usual) {
      use("normal", 0.14);
      pen.fillRect(LEFT, y(this.usual[1]), this.room, Math.max(y(this.usual[0]) - y(this.usual[1]), 2));
    }
    const dragged = { spans: this.drag ? [[Math.min(...this.drag), Math.max(...this.drag)]] : [], colour: "faint" };
    for (const { spans, colour, strip } of [...this.shades, dragged]) {
      use(colour, strip ? 0.9 : 0.28);
      for (const [start, end] of spans) {
        const [from, to] = [Math.max(this.x(start), 0), Math.min(this.x(end), LEFT + this.room)];
        if (to >= from) pen.fillRect(from, strip ? bottom - 4 : top, Math.max(to - from, 2), bottom - top);
      }
    }
  }

  #drawRules({ pen, use, top, bottom }) {
    const { start, step, values, factor } = this.curve;
    let rules = this.rules;
    if (this.axis.pointer !== null) {
      const point = Math.round((this.axis.pointer - start) / step);
      const value = values[point] == null ? "no data" : this.#worded(values[point] * factor, { maximumSignificantDigits: 4 });
      const time = start + point * step;
      rules = [{ time, colour: "ink", text: `${moment(time)}   ${value}` }, ...rules];
    }
    pen.textAlign = "left";
    const taken = [];
    for (const { time, colour, text } of rules) {
      if (time < this.axis.start || time > this.axis.end) continue;
      use(colour, 0.8);
      pen.fillRect(Math.round(this.x(time)), top - 3, 1, bottom - top + 3);
      const width = Math.min(pen.measureText(text).width, this.room);
      const left = Math.min(Math.max(this.x(time) - width / 2, LEFT), LEFT + this.room - width);
      if (!text || taken.some(([from, to]) => left < to + 8 && left + width > from - 8)) continue;
      taken.push([left, left + width]);
      use(colour);
      pen.fillText(text, left, top - 7, this.room);
    }
  }

  #worded(number, options) {
    return (number + 0).toLocaleString("en", options) + this.curve.suffix;
  }
}

function extent(columns, usual) {
  let [low, high] = usual ?? [Infinity, -Infinity];
  for (const [, lowest, highest] of columns) [low, high] = [Math.min(low, lowest), Math.max(high, highest)];
  if (low > high) return [0, 1];
  const margin = (high - low) * 0.06 || Math.abs(high) * 0.1 || 1;
  return [low - margin, high + margin];
}

/** About `count` multiples of 1, 2 or 5, each with the decimals that it needs. */
function roundValues(low, high, count) {
  const rough = (high - low) / Math.max(count, 3);
  const power = Math.floor(Math.log10(rough));
  const every = [1, 2, 5, 10].find((multiple) => multiple * 10 ** power >= rough * 0.8) * 10 ** power;
  const first = Math.ceil(low / every);
  const length = Math.min(Math.floor(high / every) - first + 1, 50);
  return Array.from({ length }, (_, index) => [(first + index) * every, Math.min(Math.max(-power, 0), 20)]);
}

/** Joins the columns, except across a gap much wider than their usual spacing. */
function trace(pen, columns, y, thickness) {
  const gaps = columns.slice(1).map(([x], index) => x - columns[index][0]);
  const widest = 2.5 * (gaps.toSorted((a, b) => a - b)[gaps.length >> 1] ?? 0);
  pen.lineWidth = thickness;
  pen.lineJoin = "bevel";
  pen.beginPath();
  columns.forEach(([x, low, high], index) => {
    if (index === 0 || gaps[index - 1] > widest) pen.moveTo(x - 1, y(low));
    pen.lineTo(x, y(low));
    if (high > low) pen.lineTo(x, y(high));
  });
  pen.stroke();
}
