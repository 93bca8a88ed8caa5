// The verdict on a decision: its grade, the reason, the candidates, and the means to look harder.

import { poll, post, remove } from "../base/api.js";
import { button, fill, h, notice } from "../base/dom.js";
import { choiceText, counted, MARKS, percent, signed, whole } from "../base/words.js";

const ROLLOUT_GAMES = 1296;
const TITLES = { best: "Best", close: "Close to the best", error: "Error", blunder: "Blunder" };

/**
 * The candidate that was chosen, if any was.
 * @param {Look | undefined} look
 */
export const madeOf = (look) => (look && look.made !== null ? look.candidates[look.made] : undefined);

/** @param {Grade} grade */
export const badge = (grade) =>
  h("span", { class: `badge ${grade}`, role: "img", "aria-label": TITLES[grade] }, MARKS[grade]);

/** @param {Look} look */
function heading(look) {
  const [made, best] = [madeOf(look), look.candidates[0]];
  if (!made) return h("h2", "", look.headline ?? `${choiceText(best.choice)} is best`);
  const forced = look.candidates.length === 1;
  const loss = made.grade !== "best" && h("span", "loss", signed(-made.loss));
  return h("h2", made.grade, badge(made.grade), forced ? "Forced" : TITLES[made.grade], loss);
}

/** @param {Look} look @param {Candidate} shown */
function sentence(look, shown) {
  if (!shown.reason) return null;
  const [mine, best] = [shown, look.candidates[0]].map((each) => h("b", "", choiceText(each.choice)));
  return h("p", "reason", best, " is best. ", mine, ` ${shown.reason}.`);
}

/** @param {Candidate} each */
function chances(each) {
  const bar = h("div", "bar");
  bar.style.setProperty("--share", percent(each.win));
  /** @param {string} word @param {number[]} shares */
  const side = (word, [all, gammon, backgammon]) =>
    h(
      "div",
      "",
      h("b", "", `${word} ${percent(all)}`),
      h("span", "", `gammon ${percent(gammon)}`),
      h("span", "", `backgammon ${percent(backgammon)}`),
    );
  const wins = side("Wins", [each.win, each.gammon, each.backgammon]);
  return h("div", "chances", bar, wins, side("Loses", [1 - each.win, each.lose_gammon, each.lose_backgammon]));
}

/** @param {Candidate} each */
const pliesText = (each) => counted(each.plies ?? 0, "ply", "plies");

/** @param {Look} look @param {Candidate} each */
function depth(look, each) {
  if (look.games) return `Rollout, ${whole(look.games)} games each, with 95% intervals`;
  if (each.plies === undefined)
    return look.double_take === undefined ? "" : `After a take: ${signed(look.double_take)}`;
  const plies = pliesText(each);
  return each.exact ? "Exact" : each.games ? `${plies} and ${each.games} short rollouts` : plies;
}

export class Verdict {
  #body = h("div", "stack");
  #tools = h("div", "row tools");
  element = h("section", { class: "card verdict", "aria-label": "Verdict" }, this.#body, this.#tools);
  /** @type {{xgid: string, choice?: string} | null} */
  #question = null;
  /** @type {AbortController | null} */
  #looking = null;

  /**
   * @param {AbortSignal} signal
   * @param {(arrows: Arrow[], picked: boolean) => unknown} point Draws arrows on the board.
   */
  constructor(signal, point) {
    this.point = point;
    signal.addEventListener("abort", () => this.#looking?.abort());
    addEventListener("pagehide", () => this.#looking?.abort(), { signal });
    this.clear();
  }

  /** @param {Child} [message] What to show meanwhile. */
  clear(message) {
    this.#reset(null);
    this.element.hidden = !message;
    fill(this.#body, message);
  }

  /** @param {Look} look @param {string} [xgid] With it, a deeper look and a rollout are on offer. */
  show(look, xgid) {
    this.#reset(xgid && look.topic !== "resignations" ? { xgid, choice: madeOf(look)?.choice } : null);
    this.element.hidden = false;
    this.#draw(look, look.made ?? 0, false);
  }

  /** @param {{xgid: string, choice?: string} | null} question */
  #reset(question) {
    this.#looking?.abort();
    [this.#looking, this.#question] = [null, question];
    const deeper = button("Deeper look", () => this.#lookHarder("deeper"), { title: "Three plies ahead" });
    const title = `Play each of the best choices out ${whole(ROLLOUT_GAMES)} times`;
    fill(this.#tools, question && [deeper, button("Roll out", () => this.#lookHarder("rollout"), { title })]);
  }

  /** @param {Look} look @param {number} at The candidate on show. @param {boolean} picked */
  #draw(look, at, picked) {
    const [shown, best] = [look.candidates[at], look.candidates[0]];
    const rows = look.candidates.map((each, place) =>
      button(
        [
          h(
            "span",
            "choice",
            choiceText(each.choice),
            place === look.made && h("small", "", "played"),
            (each.plies ?? 0) < (best.plies ?? 0) && !each.exact && h("small", "", pliesText(each)),
          ),
          h("span", "", signed(each.equity), each.ci95 ? h("small", "", `±${each.ci95.toFixed(3)}`) : null),
          h("span", `gap ${each.grade}`, place ? signed(-each.loss) : "best"),
        ],
        () => this.#draw(look, place, true),
        { class: "candidate", "aria-pressed": place === at, "data-key": each.choice },
      ),
    );
    fill(
      this.#body,
      heading(look),
      sentence(look, shown),
      h("div", "candidates", rows),
      chances(shown),
      h("p", "small quiet", depth(look, shown)),
    );
    /** @type {Arrow[]} */
    const arrows = shown.grade === "best" && at === look.made ? [["best", shown.choice]] : [["best", best.choice]];
    if (shown.choice !== arrows[0][1]) arrows.unshift(["worse", shown.choice]);
    this.point(look.topic === "plays" ? arrows : [], picked);
  }

  /** @param {"deeper" | "rollout"} method */
  async #lookHarder(method) {
    const [question, looking] = [this.#question, new AbortController()];
    const bar = h("progress", { max: ROLLOUT_GAMES, "aria-label": "Progress" });
    this.#looking = looking;
    fill(
      this.#tools,
      bar,
      button("Cancel", () => this.#reset(question)),
    );
    try {
      /** @type {DeepLook} */
      let news = await post("/deep-looks", { ...question, method, games: ROLLOUT_GAMES });
      const address = `/deep-looks/${news.name}`;
      if (looking.signal.aborted) return void remove(address);
      looking.signal.addEventListener("abort", () => remove(address));
      while (news.running) {
        const games = news.look?.games;
        news = await poll(address, 250, looking.signal);
        if (news.look?.games) bar.value = news.look.games;
        if (news.look && (news.look.games !== games || !news.running))
          this.#draw(news.look, news.look.made ?? 0, false);
      }
      if (news.problem) notice(news.problem, "bad");
    } finally {
      if (this.#looking === looking) this.#reset(question);
    }
  }
}
