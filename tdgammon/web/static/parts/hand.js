// A play made on the board, a hop at a time. The server says what is legal after each.

import { post } from "../base/api.js";
import { button, h, icon } from "../base/dom.js";
import { prefs } from "../base/prefs.js";
import { pointName } from "./board.js";

/** @import { Stage } from "./stage.js" */

export class Hand {
  /** @type {HandState | null} */
  #state = null;
  /** @type {{xgid: string, swapped: boolean, arrows: Arrow[]} | null} */
  #turn = null;
  /** @type {Hop[][]} The hops as they stood before each move. */
  #history = [];
  /** @type {number | null} */
  #held = null;
  /** @type {Promise<unknown>} Input waits its turn, so quick taps each see the board that the last one left. */
  #queue = Promise.resolve();
  #typed = h("input", { placeholder: "Type a move", "aria-label": "Type a move", autocomplete: "off", maxlength: 200 });
  /** Somebody who typed their last move finds the box ready for the next. */
  #typing = false;
  form = h("form", { class: "typed", onsubmit: (/** @type {Event} */ event) => this.#submit(event) }, this.#typed);

  /** @param {Stage} stage @param {() => unknown} changed @param {(play: string) => unknown} confirmed */
  constructor(stage, changed, confirmed) {
    this.stage = stage;
    this.changed = changed;
    this.confirmed = confirmed;
    this.#typed.disabled = true;
    this.#typed.onkeydown = (event) => {
      this.#typing = event.key !== "Escape";
      if (!this.#typing) this.#typed.blur();
    };
  }

  /** The whole play, once no hop is left to make. */
  get play() {
    return this.#state?.play ?? null;
  }

  get started() {
    return this.#history.length > 0;
  }

  get keys() {
    return {
      ArrowLeft: () => this.stage.board.focusNext(-1),
      ArrowRight: () => this.stage.board.focusNext(1),
      u: () => this.undo(),
      Backspace: () => this.undo(),
      s: () => this.swap(),
      m: () => this.#typed.focus(),
    };
  }

  /** @param {string} xgid */
  begin(xgid) {
    this.end();
    this.#turn = { xgid, swapped: false, arrows: [] };
    this.stage.board.input = {
      lift: (point) => (this.#state?.landings[point] ? "light" : null),
      tap: (point, other) => this.#then(() => this.#tap(point, other)),
      drop: (source, target) => this.#then(() => this.#go(this.#state?.landings[source]?.[target])),
      point: (point) => this.#showLandings(point),
      dice: () => this.#then(async () => void (this.play ? this.confirm() : this.swap())),
    };
    this.#typed.disabled = false;
    if (this.#typing) this.#typed.focus({ preventScroll: true });
    return this.#then(() => this.#load([]));
  }

  end() {
    [this.#turn, this.#state, this.#history, this.#held] = [null, null, [], null];
    this.stage.board.input = null;
    this.#typed.blur();
    this.#typed.disabled = true;
  }

  confirm() {
    return this.#then(async () => void (this.play && this.confirmed(this.play)));
  }

  undo() {
    return this.#then(async () => this.started && this.#load(this.#history.pop() ?? []));
  }

  swap() {
    if (this.#turn) this.#turn.swapped = !this.#turn.swapped;
    return this.redraw();
  }

  redraw() {
    return this.#then(() => this.#load(this.#state?.hops ?? []));
  }

  /** Put back every checker that has moved. */
  restart() {
    return this.#then(() => {
      this.#history = [];
      return this.#load([]);
    });
  }

  /**
   * Arrows show only while no checker has moved.
   * @param {Arrow[]} arrows @param {boolean} restart
   */
  point(arrows, restart) {
    if (this.#turn) this.#turn.arrows = arrows;
    return restart ? this.restart() : this.redraw();
  }

  /** @param {string} confirm The words on the last button, if there is to be one. */
  buttons(confirm) {
    return [
      this.started
        ? button([icon("undo"), "Undo"], () => this.undo(), { title: "U" })
        : button([icon("swap"), "Swap dice"], () => this.swap(), {
            title: "A tap moves by the left die. S",
            disabled: !this.#state?.may_swap,
          }),
      confirm && button(confirm, () => this.confirm(), { class: "primary", disabled: !this.play, title: "Space" }),
    ];
  }

  /** @param {() => Promise<unknown>} step */
  #then(step) {
    const turn = this.#turn;
    const done = this.#queue.then(() => turn && turn === this.#turn && step());
    this.#queue = done.catch(() => null);
    return done;
  }

  /** @param {Hop[]} hops @param {{typed?: string, undoable?: boolean}} [how] */
  async #load(hops, { typed, undoable } = {}) {
    const turn = this.#turn;
    /** @type {HandState} */
    const state = await post("/boards/hand", { ...turn, hops, typed, mirrored: prefs.mirrored });
    if (turn !== this.#turn) return;
    if (undoable) this.#history.push(this.#state?.hops ?? []);
    [this.#state, this.#held] = [state, null];
    this.stage.show(state);
    this.#offer();
    this.changed();
  }

  /** @param {Hop[] | undefined} hops */
  async #go(hops) {
    this.#typing = false;
    if (hops && this.#state) await this.#load([...this.#state.hops, ...hops], { undoable: true });
  }

  /** @param {number} point @param {boolean} other */
  async #tap(point, other) {
    if (!this.#state) return;
    const { landings, taps } = this.#state;
    const dice = taps[point];
    if (this.#held !== null && landings[this.#held][point]) return this.#go(landings[this.#held][point]);
    if (dice && prefs.oneTap) return this.#go([[point, dice[other ? dice.length - 1 : 0]]]);
    if (dice || this.#held !== null) {
      this.#held = dice && point !== this.#held ? point : null;
      return this.#offer();
    }
    // A tap on a free point brings the nearest checker that can reach it by one die.
    return this.#go(Object.values(landings).find((ways) => ways[point]?.length === 1)?.[point]);
  }

  /** @param {number | null} source */
  #targets(source) {
    return Object.keys(this.#state?.landings[source ?? -1] ?? {}).map(Number);
  }

  /** @param {number | null} point */
  #showLandings(point) {
    this.stage.board.showLandings(this.#targets(this.#held ?? point));
  }

  #offer() {
    const { board } = this.stage;
    const sources = Object.keys(this.#state?.landings ?? {}).map(Number);
    const labels = new Map(
      sources.map((at) => [at, `From ${pointName(at)} to ${this.#targets(at).map(pointName).join(" or ")}`]),
    );
    for (const target of this.#targets(this.#held)) labels.set(target, `To ${pointName(target)}`);
    board.mark("movable", "light", sources);
    board.mark("held", "light", this.#held === null ? [] : [this.#held]);
    this.#showLandings(null);
    board.offer(labels);
  }

  /** @param {Event} event */
  async #submit(event) {
    event.preventDefault();
    const typed = this.#typed.value.trim();
    if (!typed) return this.confirm();
    await this.#then(() => this.#load(this.#state?.hops ?? [], { typed, undoable: true }));
    this.#typed.value = "";
  }
}
