// A reviewed match as a whole: its graph, its ratings and its notes.

import { h } from "../base/dom.js";
import { capital, percent, signed } from "../base/words.js";
import { ticks } from "./chart.js";
import { faultOf } from "./moves.js";

/** @import { Plot } from "./chart.js" */

const MARKING = "Brackets count even the smallest. The list marks a loss of 0.02 with ?, and of 0.08 with ??.";

/**
 * A player's chances of the match, or points in money play, move by move.
 * @param {Walkthrough} match @param {Stop[]} stops @param {Seat} seat @returns {Plot}
 */
export function matchPlot({ length, games }, stops, seat) {
  const points = stops.flatMap(({ game, line }, x) => {
    if (line?.standing === undefined) return [];
    const { scores } = games[game - 1];
    const first = line.standing + (length ? 0 : scores[0] - scores[1]);
    const faults = [line, stops[x - 1]?.line?.standing === undefined ? stops[x - 1]?.line : undefined].map(faultOf);
    const mark = line.seat === seat && faults.includes("blunder") ? "blunder" : undefined;
    return [{ x, y: seat ? Number(length > 0) - first : first, mark, title: "Blunder" }];
  });
  const reach = Math.ceil(points.reduce((most, each) => Math.max(most, Math.abs(each.y)), 1));
  const levels = length ? [0, 0.5, 1] : ticks(-reach, reach);
  return {
    points,
    xMax: stops.length - 1,
    base: length ? 0.5 : 0,
    yTicks: levels.map((level) => [level, length ? percent(level, 0) : level ? signed(level, level % 1 ? 1 : 0) : "0"]),
    xTicks: stops.flatMap((stop, x) =>
      stop.game === stops[x - 1]?.game ? [] : [[x, x ? String(stop.game) : "Game 1"]],
    ),
  };
}

/** @param {Walkthrough} match */
export function ratings({ summary, names, rules, notes }) {
  const rows = summary?.rows.map(([label, ...cells]) =>
    h(
      "tr",
      label.startsWith(" ") ? "part" : "",
      h("th", { scope: "row" }, capital(label.trim())),
      cells.map((cell) => h("td", "", cell)),
    ),
  );
  const head = h(
    "tr",
    "",
    h("td"),
    names.map((name) => h("th", { scope: "col" }, name)),
  );
  return [
    summary && h("table", "figures", h("thead", "", head), h("tbody", "", rows)),
    summary && h("p", "small quiet", `${summary.legend} ${MARKING} The judge is ${summary.judge}. ${rules}`),
    notes.map((note) => h("p", "small", `Note: ${note}.`)),
  ];
}
