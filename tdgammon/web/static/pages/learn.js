// Training a network from nothing, and watching it learn.

import { get, latest, post, sleep } from "../base/api.js";
import { button, fill, h, menu, numberField } from "../base/dom.js";
import { go, setAddress } from "../base/router.js";
import { capital, counted, percent, short, signed, whole } from "../base/words.js";
import { Chart, ticks } from "../parts/chart.js";
import { Stage } from "../parts/stage.js";
import { badge } from "../parts/verdict.js";

const ABOUT =
  "A small network starts from random weights, knowing only the rules. It plays against itself, and after each move " +
  "nudges its guess toward the next one. That is TD(λ), the way TD-Gammon learned.";

/**
 * Ages run along a log scale, on which 0 stands a little before the first.
 * @param {number} games
 */
const along = (games) => Math.log10(Math.max(games, 500) / 500);

/** @param {string[]} runs @param {string | undefined} shown */
function starter(runs, shown) {
  const plan = { games: 200_000, hidden: 40, lambda_: 0.4 };
  /** @param {Event} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    go(`/learn/${(await post("/runs", plan)).name}`);
  };
  const fields = h(
    "div",
    "fields",
    numberField("Games", plan.games, { min: 1, max: 1e7 }, (games) => Object.assign(plan, { games })),
    numberField("Hidden units", plan.hidden, { min: 1, max: 400 }, (hidden) => Object.assign(plan, { hidden })),
    numberField("λ", plan.lambda_, { min: 0, max: 1, step: "any" }, (lambda_) => Object.assign(plan, { lambda_ })),
  );
  const start = h(
    "button",
    { class: shown ? "" : "primary big", type: "submit" },
    shown ? "Train another" : "Start training",
  );
  const picker =
    runs.length > 1 &&
    menu(
      "Run",
      runs.map((run) => [run, run]),
      shown ?? "",
      (run) => go(`/learn/${encodeURIComponent(run)}`),
    );
  return h("form", { class: "card starter", onsubmit }, fields, h("div", "row tools", start, picker));
}

class RunView {
  stage = new Stage();
  head = h("div", "row spread tight");
  chart = new Chart("Points a game against pubeval, by games of training", (point) =>
    this.pick(this.run.log[point].games),
  );
  slider = h("input", {
    type: "range",
    min: 0,
    "aria-label": "Age",
    oninput: () => this.pick(this.run.ages[this.slider.valueAsNumber]),
  });
  aged = h("div", "row spread");
  openings = h("div", "openings");
  /** @type {number | null} The age that the person picked. Until then it follows the training. */
  picked = null;
  roll = "31";

  /** @param {Run} run @param {AbortSignal} signal */
  constructor(run, signal) {
    this.run = run;
    this.signal = signal;
    this.address = `/runs/${encodeURIComponent(run.name)}`;
    const note = h(
      "p",
      "small quiet",
      "Points a game against pubeval, a fixed baseline, by games of training. Above 0 it is winning.",
    );
    const legend = h(
      "p",
      "small quiet",
      "The expert grades each: ✓ good, ? error, ?? blunder. A dot marks a play that has just changed.",
    );
    this.curve = h("section", "card tall", this.head, this.chart.element, note, this.slider, this.aged);
    this.plays = h(
      "section",
      "card",
      h("h2", "", "Its opening plays"),
      h("div", "opening-view", this.stage.board.element, this.openings),
      legend,
    );
    addEventListener("mirrored", this.drawOpenings, { signal });
  }

  get age() {
    return this.picked ?? this.run.ages.at(-1);
  }

  /** @param {number} age */
  pick(age) {
    if (!this.run.ages.includes(age)) return;
    this.picked = age;
    setAddress(`/learn/${encodeURIComponent(this.run.name)}/${age}`);
    this.draw();
  }

  /**
   * Draw the run until it stops.
   * @param {string} [order] To stop or to resume.
   */
  async follow(order) {
    if (order) await post(`${this.address}/${order}`, {}, this.signal);
    do {
      const { age } = this;
      this.run = await get(this.address, this.signal);
      this.draw(age !== this.age);
      await sleep(200, this.signal);
    } while (this.run.running && order !== "stop");
  }

  #drawHead() {
    const { name, games, running, settings, problem } = this.run;
    const total = settings?.games ?? games;
    const state =
      running && !settings
        ? h("span", "busy", "Starting. A first run compiles the trainer")
        : `${whole(games)} of ${whole(total)} games`;
    const control = running
      ? button("Stop", () => this.follow("stop"))
      : games < total && button("Carry on", () => this.follow("resume"));
    const shape = settings ? ` · ${settings.hidden.join(", ")} hidden units · λ ${settings.lambda_}` : "";
    // Replacing a button in the middle of a click would lose the click.
    const old = this.head.querySelector("button");
    const words = h(
      "div",
      "",
      h("h2", "", name),
      h("p", problem ? "blunder" : "small quiet", problem ? capital(problem) : [state, shape]),
    );
    if (old && control && old.textContent === control.textContent) this.head.firstChild?.replaceWith(words);
    else fill(this.head, words, control);
  }

  draw(aged = true) {
    const { age, run } = this;
    const { log, ages } = run;
    const total = Math.max(run.settings?.games ?? 0, run.games, 1000);
    const scores = log.map((row) => row.points_per_game);
    this.#drawHead();
    this.chart.draw({
      points: log.map((row) => ({
        x: along(row.games),
        y: row.points_per_game,
        mark: "dot",
        title: `${whole(row.games)} games: ${signed(row.points_per_game, 2)}`,
      })),
      xTicks: [0, ...Array.from({ length: 8 }, (_, power) => 1000 * 10 ** power)]
        .filter((games) => games <= total)
        .map((games) => [along(games), short(games)]),
      yTicks: ticks(Math.min(...scores, -2), Math.max(...scores, 0.5)).map((value) => [
        value,
        value ? signed(value, value % 1 ? 1 : 0) : "0",
      ]),
      xMax: along(total),
      base: 0,
      cursor: age === undefined ? undefined : along(age),
    });
    this.slider.hidden = this.plays.hidden = age === undefined;
    if (age === undefined) return;
    Object.assign(this.slider, { max: ages.length - 1, value: ages.indexOf(age), ariaValueText: counted(age, "game") });
    const row = log.find((each) => each.games === age);
    const points = row && `${signed(row.points_per_game, 2)} ± ${row.points_per_game_ci95.toFixed(2)}`;
    const score = row && ` it wins ${percent(row.win_rate, 0)}, and scores ${points}`;
    const words = h("p", "", "After ", h("b", "", counted(age, "game")), score);
    if (!aged) return void this.aged.firstChild?.replaceWith(words);
    const href = `/play?${new URLSearchParams({ run: run.name, age: String(age) })}`;
    fill(this.aged, words, h("a", { class: "button primary", href }, "Play it at this age"));
    this.drawOpenings();
  }

  drawOpenings = latest(async () => {
    /** @type {Opening[]} */
    const openings = await get(`${this.address}/openings/${this.age}`, this.signal);
    const rows = openings.map(({ dice, play, changed, grade }) => {
      const roll = dice.join("");
      const content = [
        h("span", "roll", roll),
        h("span", "play", play),
        changed && h("span", { role: "img", "aria-label": "changed" }, "•"),
        badge(grade),
      ];
      return button(content, () => Object.assign(this, { roll }).drawOpenings(), {
        class: "move",
        "aria-pressed": roll === this.roll,
        "data-key": roll,
      });
    });
    fill(this.openings, rows);
    const shown = openings.find(({ dice }) => dice.join("") === this.roll) ?? openings[0];
    await this.stage.view(shown.xgid, { arrows: [["plain", shown.play]] });
  });
}

/** @param {Visit} visit */
export async function learnPage({ parts, signal, show }) {
  /** @type {string[]} */
  const runs = await get("/runs", signal);
  const name = parts[0] ?? runs[0];
  const intro = [h("h1", "", "Watch it learn"), h("p", "quiet", ABOUT)];
  if (!name) return show("Learn", h("div", "empty", intro, starter(runs, name)));
  const view = new RunView(await get(`/runs/${encodeURIComponent(name)}`, signal), signal);
  show(
    "Learn",
    h(
      "div",
      "page learn",
      h("div", "halves", h("div", "stack", intro), starter(runs, name)),
      h("div", "halves", view.curve, view.plays),
    ),
  );
  view.draw();
  if (parts[1]) view.pick(Number(parts[1]));
  if (view.run.running) await view.follow();
}
