// The layout that every page with a board shares: a player above and below it, buttons under it, a panel beside it.

import { post } from "../base/api.js";
import { fill, h } from "../base/dom.js";
import { prefs } from "../base/prefs.js";
import { counted } from "../base/words.js";
import { Board } from "./board.js";

/** @param {Side} side */
export const chip = (side) => h("span", { class: `chip ${side}`, role: "img", "aria-label": `${side} checkers` });

/** @param {Side} side */
function seat(side) {
  const [name, pips, score] = [h("span", "name"), h("span", "pips"), h("span", "score")];
  return { name, pips, score, element: h("div", `seat ${side}`, chip(side), name, pips, score) };
}

export class Stage {
  board = new Board();
  actions = h("div", "actions");
  side = h("aside", "side");
  #seats = [seat("light"), seat("dark")];
  centre = h("section", "centre", this.#seats[1].element, this.board.element, this.#seats[0].element, this.actions);
  element = h("div", "stage", this.centre, this.side);

  /**
   * The player at the bottom comes first.
   * @param {string[]} names @param {number[]} [scores]
   */
  seat(names, scores = [], length = 0) {
    this.#seats.forEach(({ name, score }, at) => {
      fill(name, names[at]);
      fill(score, at in scores && [h("b", "", scores[at]), length > 0 && ` / ${length}`]);
    });
  }

  /** @param {Frame} frame @param {number} [milliseconds] */
  show(frame, milliseconds) {
    this.board.show(frame, milliseconds);
    for (const [at, { pips }] of this.#seats.entries()) fill(pips, counted(frame.pips[at], "pip"));
  }

  /**
   * Show a position to look at.
   * @param {string} xgid @param {{viewer?: number, arrows?: Arrow[]}} [how]
   */
  async view(xgid, how = {}) {
    this.show(await post("/boards/view", { xgid, mirrored: prefs.mirrored, ...how }));
  }
}
