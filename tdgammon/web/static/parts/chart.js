// A line chart, drawn at the size that it has on the page.

import { fill, h, svg } from "../base/dom.js";

/**
 * @typedef {{x: number, y: number, margin?: number, mark?: string, title?: string}} Point
 * @typedef {object} Plot
 * @property {Point[]} points
 * @property {[number, string][]} xTicks
 * @property {[number, string][]} yTicks From the lowest up. The first and the last bound the chart.
 * @property {number} xMax
 * @property {number} [base] The level from which the area under the line is shaded.
 * @property {number} [cursor] An x to mark.
 */

/**
 * Round values that span a range in a few steps.
 * @param {number} low @param {number} high
 */
export function ticks(low, high) {
  const rough = Math.max(high - low, 0.01) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((each) => each * power >= rough) ?? 10);
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  return Array.from({ length: Math.max(last - first, 1) + 1 }, (_, at) => Number(((first + at) * step).toPrecision(6)));
}

export class Chart {
  /** @type {Plot | null} */
  #plot = null;

  /** @param {string} label @param {(point: number) => unknown} [pick] Takes the index of the point nearest a click. */
  constructor(label, pick) {
    this.pick = pick;
    this.element = h("div", { class: `chart ${pick ? "pickable" : ""}`, role: "img", "aria-label": label });
    new ResizeObserver(() => this.#plot && this.draw(this.#plot)).observe(this.element);
  }

  /** @param {Plot} plot */
  draw(plot) {
    this.#plot = plot;
    const { points, xTicks, yTicks, xMax, base, cursor } = plot;
    const { clientWidth: width, clientHeight: height } = this.element;
    if (!width) return;
    const [left, right, top, bottom] = [40, width - 14, 8, height - 22];
    const [low, high] = [yTicks[0][0], yTicks[yTicks.length - 1][0]];
    const x = (/** @type {number} */ value) => left + ((right - left) * value) / (xMax || 1);
    const y = (/** @type {number} */ value) => bottom - ((bottom - top) * (value - low)) / (high - low);
    const trace = (/** @type {number} */ side) =>
      points.map((each) => `${x(each.x)},${y(each.y + side * (each.margin ?? 0))}`);
    const ends =
      base === undefined ? [] : [...points.slice(-1), ...points.slice(0, 1)].map((each) => `${x(each.x)},${y(base)}`);
    const area = base === undefined ? [...trace(1), ...trace(-1).reverse()] : [...trace(0), ...ends];
    let lastLabel = -Infinity;
    /** @param {[number, string]} tick */
    const hasRoom = ([value, text]) => {
      if (x(value) - 4 * text.length < lastLabel) return false;
      lastLabel = x(value) + 4 * text.length + 6;
      return true;
    };
    /** @param {MouseEvent} event */
    const onclick = (event) => {
      const gaps = points.map((each) => Math.abs(x(each.x) - event.offsetX));
      if (gaps.length) this.pick?.(gaps.indexOf(Math.min(...gaps)));
    };
    const drawing = svg(
      "svg",
      { width, height, onclick },
      yTicks.map(([value, text]) => [
        svg("path", { class: value === base ? "base" : "grid", d: `M${left} ${y(value)}H${right}` }),
        svg("text", { x: left - 6, y: y(value) + 4, "text-anchor": "end" }, text),
      ]),
      xTicks
        .filter(hasRoom)
        .map(([value, text]) => [
          svg("path", { class: "grid", d: `M${x(value)} ${top}V${bottom + 4}` }),
          svg(
            "text",
            { x: Math.min(x(value), width - 3.4 * text.length), y: height - 4, "text-anchor": "middle" },
            text,
          ),
        ]),
      svg("polygon", { class: "area", points: area.join(" ") }),
      svg("polyline", { class: "line", points: trace(0).join(" ") }),
      cursor !== undefined && svg("path", { class: "cursor", d: `M${x(cursor)} ${top}V${bottom}` }),
      points
        .filter((each) => each.mark)
        .map((each) =>
          svg("circle", { class: each.mark, cx: x(each.x), cy: y(each.y), r: 3.5 }, svg("title", {}, each.title)),
        ),
    );
    fill(this.element, drawing);
  }
}
