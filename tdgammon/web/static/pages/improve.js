// What all of a person's matches add up to: their PR over time and by kind of decision, and the dice.

import { get, latest, post, sleep } from "../base/api.js";
import { fill, h, toggle } from "../base/dom.js";
import { capital, counted, percent, relative, signed, whole } from "../base/words.js";
import { Chart, ticks } from "../parts/chart.js";

/** @param {string} label @param {Child} value @param {Child} note */
const tile = (label, value, note) =>
  h("div", "card tile", h("span", "small quiet", label), h("b", "", value), h("span", "small quiet", note));

/** @param {number} share */
function bar(share) {
  const element = h("div", "bar");
  element.style.setProperty("--share", percent(share));
  return element;
}

/** @param {DrillStatus} drills */
function drillTile({ due, new: fresh, next, first_due }) {
  const note = next
    ? `${whole(due)} due, ${whole(fresh)} new`
    : first_due
      ? `The next is due ${relative(first_due)}`
      : "No blunders yet";
  const element = tile("Blunders to drill", whole(due + fresh), note);
  if (next) element.append(h("a", { class: "button primary", href: "/improve/drills" }, "Practise"));
  return element;
}

/** @param {Totals} totals */
function trend({ trend }) {
  const chart = new Chart("Your PR over time");
  const points = trend.map((each, x) => {
    const dates = [...new Set([each.first_date, each.last_date])].join(" to ");
    const title = `PR ${each.pr.toFixed(1)} in ${counted(each.matches, "match", "matches")}, ${dates}`;
    return { x: x + 0.5, y: each.pr, mark: "dot", title };
  });
  const yTicks = ticks(0, Math.max(...points.map((each) => each.y), 1));
  const dated = trend.map((each, x) => /** @type {[number, string]} */ ([x + 0.5, each.last_date]));
  const xTicks = dated.filter(([, date], at) => date !== dated[at - 1]?.[1]);
  chart.draw({ points, xTicks, yTicks: yTicks.map((value) => [value, String(value)]), xMax: trend.length });
  return h("section", "card tall", h("h2", "", "PR over time", h("small", "quiet", "Lower is better")), chart.element);
}

/** @param {Totals} totals */
function topics({ topics }) {
  const shown = Object.entries(topics).filter(([, each]) => each.decisions);
  const most = Math.max(...shown.map(([, each]) => each.pr), 0.01);
  const rows = shown.map(([topic, each]) => {
    const errors = h("small", "quiet", `${whole(each.errors)} wrong in ${whole(each.decisions)}`);
    const name = topic === "plays" ? "Checker plays" : capital(topic.replace("_", " "));
    return h("li", "", h("span", "", name, errors), h("b", "", each.pr.toFixed(1)), bar(each.pr / most));
  });
  return h("section", "card", h("h2", "", "Where your PR comes from"), h("ul", "topics", rows));
}

/** @param {DiceFigures[]} sides */
function dice(sides) {
  /** @param {string} label @param {"doubles" | "pips" | "luck"} name @param {(value: number) => string} write */
  const row = (label, name, write) => {
    const { fair, margin } = sides[0][name];
    const cells = sides.map((side) => h("td", "", write(side[name].value)));
    return h(
      "tr",
      "",
      h("th", { scope: "row" }, label),
      cells,
      h("td", "quiet", `${write(fair - margin)} to ${write(fair + margin)}`),
    );
  };
  const faces = sides[0].faces.map((_, face) => {
    const cells = sides.map((side) => h("td", "", percent(side.faces[face] / (2 * side.rolls || 1))));
    return h(
      "tr",
      "part",
      h("th", { scope: "row" }, `${face + 1}s`),
      cells,
      h("td", "quiet", `about ${percent(1 / 6)}`),
    );
  });
  const head = h(
    "tr",
    "",
    h("td"),
    ["You", "Opponents", "Fair dice"].map((name) => h("th", { scope: "col" }, name)),
  );
  const rolls = h(
    "tr",
    "",
    h("th", { scope: "row" }, "Rolls"),
    sides.map((side) => h("td", "", whole(side.rolls))),
    h("td"),
  );
  const rows = [
    rolls,
    faces,
    row("Doubles", "doubles", percent),
    row("Pips a roll", "pips", (value) => value.toFixed(2)),
    row("Luck a roll", "luck", signed),
  ];
  const note = "Over this many rolls, fair dice stay within each range 19 times in 20. Luck is in equity.";
  return h(
    "section",
    "card",
    h("h2", "", "The dice"),
    h("table", "figures", h("thead", "", head), h("tbody", "", rows)),
    h("p", "small quiet", note),
  );
}

/** @param {Progress} progress @param {() => unknown} changed */
function names({ names, mine }, changed) {
  const boxes = names
    .filter(({ key }) => key !== "you")
    .map(({ key, name, matches }) =>
      toggle([name, h("small", "quiet", whole(matches))], mine.includes(key), async (checked) => {
        await post("/names", { names: checked ? [...mine, key] : mine.filter((each) => each !== key) });
        changed();
      }),
    );
  const note = h("p", "small quiet", "Matches under these names count as yours, with those that you play here.");
  return (
    boxes.length > 0 && h("section", "card", h("h2", "", "Which of these are you?"), note, h("div", "names", boxes))
  );
}

/** @param {Progress} progress */
function nothingYet({ names, waiting }) {
  const links = [
    h("a", { class: "button primary", href: "/play" }, "Play a match"),
    h("a", { class: "button", href: "/review" }, "Add your matches"),
  ];
  const text = "Your rating over time, the decisions that cost you most, the dice, and your own blunders to practise.";
  return h(
    "div",
    "empty",
    h("h1", "", "Your progress will show here"),
    h("p", "", text),
    !names.length && !waiting && h("div", "row", links),
  );
}

/** @param {Visit} visit */
export async function improvePage({ signal, show }) {
  const page = h("div", "page");
  let waiting = 0;
  const reload = latest(async () => {
    /** @type {[Progress, DrillStatus]} */
    const [progress, drills] = await Promise.all([get("/progress", signal), get("/drills", signal)]);
    const { totals } = progress;
    waiting = progress.waiting;
    const busy = waiting > 0 && h("p", "quiet busy", `${counted(waiting, "match", "matches")} still to review`);
    if (!totals) return void fill(page, nothingYet(progress), busy, names(progress, reload));
    const tiles = [
      tile("Your PR", totals.pr.toFixed(1), capital(totals.level)),
      tile("Matches", whole(totals.matches), `${whole(totals.won)} won, ${whole(totals.lost)} lost`),
      tile("Decisions", whole(totals.decisions), counted(totals.blunders, "blunder")),
      drillTile(drills),
    ];
    const halves = h("div", "halves", topics(totals), dice(progress.dice ?? []));
    fill(page, busy, h("div", "tiles", tiles), trend(totals), halves, names(progress, reload));
  });
  await reload();
  show("Improve", page);
  while (waiting) {
    await sleep(2000, signal);
    await reload();
  }
}
