// A game against the computer. The server holds it, so this only shows it and reports what the person does.

import { get, post, ServerError, sleep } from "../base/api.js";
import { ask, button, fill, h, icon, keys, notice, toggle } from "../base/dom.js";
import { prefs, setPrefs } from "../base/prefs.js";
import { go } from "../base/router.js";
import { capital, choiceText, counted } from "../base/words.js";
import { BAR, OFF } from "../parts/board.js";
import { Hand } from "../parts/hand.js";
import { scoreSheet } from "../parts/moves.js";
import { Stage } from "../parts/stage.js";
import { madeOf, Verdict } from "../parts/verdict.js";

/** @typedef {{kind: string, play?: string, points?: number, tutor?: boolean}} Change */

/** How long each kind of scene stays, as a multiple of the pace. */
const PAUSES = { roll: 1.5, hop: 1.1, pause: 2.5 };

class GamePage {
  stage = new Stage();
  hand = new Hand(
    this.stage,
    () => this.#handMoved(),
    (play) => this.act({ kind: "play", play }),
  );
  words = h("p", { class: "words", role: "status" });
  title = h("p", "small quiet");
  sheet = h("div", "sheet");
  tools = h("div", "row tools");
  busy = false;
  /** @type {{change: Change, look: Look} | null} What the tutor has objected to. */
  doubted = null;

  /** @param {Game} game @param {string} address @param {AbortSignal} signal */
  constructor(game, address, signal) {
    this.game = game;
    this.address = address;
    this.signal = signal;
    this.verdict = new Verdict(signal, (arrows, picked) => this.hand.point(arrows, picked));
    const tutor = toggle("Tutor", prefs.tutor, (tutor) => setPrefs({ tutor }));
    const foot = h("div", "row", this.hand.form, tutor);
    fill(
      this.stage.side,
      h("section", "card", this.title, this.words, this.tools),
      this.verdict.element,
      h("section", "card grow upward", foot, this.sheet),
    );
    const primary = () => (this.may("play") && !this.doubted ? this.hand.confirm() : this.#press(".primary"));
    /** @param {string} kind */
    const cube = (kind) => () => this.may(kind) && this.act({ kind });
    const cubeKeys = { r: cube("roll"), d: cube("double"), t: cube("take"), p: cube("drop"), b: cube("beaver") };
    keys(signal, { ...this.hand.keys, ...cubeKeys, " ": primary, Enter: primary, h: () => this.hint() });
    addEventListener("mirrored", () => (this.may("play") ? this.hand.redraw() : this.reload(true)), { signal });
    addEventListener("focus", () => this.reload(false), { signal });
  }

  /** @param {string} selector */
  #press(selector) {
    const control = this.stage.actions.querySelector(selector);
    if (control instanceof HTMLElement) control.click();
  }

  /** @param {string} kind */
  may(kind) {
    return !this.busy && this.game.begun && !this.game.review && this.game.options.includes(kind);
  }

  /**
   * Another tab may have played on.
   * @param {boolean} always
   */
  async reload(always) {
    /** @type {Game} */
    const game = await get(`${this.address}?mirrored=${prefs.mirrored}`, this.signal);
    if (!this.busy && (always || game.version > this.game.version)) await this.show(game);
  }

  /** @param {Game} game */
  async show(game) {
    const { stage, hand } = this;
    [this.game, this.doubted, this.busy] = [game, null, false];
    this.verdict.clear();
    hand.end();
    stage.seat(["You", game.name], game.scores, game.length);
    fill(this.title, `${capital(game.rules)} · Game ${game.game}`);
    fill(this.words, game.words || (game.over || !game.begun ? "" : "Your turn."));
    fill(
      this.sheet,
      scoreSheet(game.moves, (line, content, name) =>
        h("a", { class: name, href: `/study/${line.xgid}`, title: "Study this position" }, content),
      ),
    );
    this.sheet.scrollTop = this.sheet.scrollHeight;
    this.#drawControls();
    if (this.may("play")) return hand.begin(game.xgid);
    stage.show(game);
    this.#markLanded();
    if (game.over || game.review) stage.board.element.append(this.#result());
  }

  #result() {
    const { words, scores, length, name, over } = this.game;
    const winner = length && Math.max(...scores) >= length && (scores[0] > scores[1] ? "You win" : `${name} wins`);
    const score = h("p", "", `${winner ? `${words} ` : ""}You ${scores[0]}, ${name} ${scores[1]}.`);
    return h(
      "div",
      "result",
      h("h2", "", winner ? `${winner} the match` : over ? words : "This game was ended"),
      score,
    );
  }

  #markLanded() {
    this.stage.board.mark(
      "landed",
      "dark",
      this.game.landed.filter((point) => point !== OFF).map((point) => BAR - point),
    );
  }

  #handMoved() {
    if (this.doubted && this.hand.started && this.doubted.change.play !== this.hand.play) this.#dropDoubt();
    this.#markLanded();
    this.#drawControls();
  }

  #actions() {
    const { game, doubted } = this;
    /** @param {string} label @param {string} kind */
    const action = (label, kind, name = "") => button(label, () => this.act({ kind }), { class: name });
    if (this.busy || !game.begun) return null;
    if (game.review) {
      const review = h("a", { class: "button primary", href: `/review/${game.review}` }, "Review the match");
      return [h("a", { class: "button", href: "/play" }, "New game"), review];
    }
    if (game.over)
      return [!game.length && action("Finish and review", "finish"), action("Next game", "next", "primary")];
    if (doubted) {
      const insist = button("Play it anyway", () => this.act({ ...doubted.change, tutor: false }));
      return [
        insist,
        button("Why?", () => this.#explain(doubted.look)),
        button("Think again", () => this.#thinkAgain(), { class: "primary" }),
      ];
    }
    if (this.may("play")) return this.hand.buttons("Confirm");
    return game.options.toReversed().map((kind) => action(choiceText(kind), kind, kind === "roll" ? "primary" : ""));
  }

  #drawControls() {
    const { game } = this;
    const idle = this.busy || Boolean(game.review);
    fill(this.stage.actions, this.#actions());
    fill(
      this.tools,
      button([icon("hint"), "Hint"], () => this.hint(), { disabled: idle || game.over, title: "H" }),
      button([icon("undo"), "Take back"], () => this.act({ kind: "undo" }), { disabled: idle || !game.may_undo }),
      button([icon("flag"), "Resign"], () => this.#resign(), { disabled: idle || game.over || this.may("drop") }),
    );
  }

  #dropDoubt() {
    this.doubted = null;
    fill(this.words, this.game.words || "Your turn.");
  }

  #thinkAgain() {
    this.#dropDoubt();
    this.#drawControls();
    this.hand.restart();
  }

  /** @param {Look} look */
  async #explain(look) {
    await this.hand.restart();
    this.verdict.show(look);
  }

  #resign() {
    /** @type {[string, () => unknown][]} */
    const answers = this.game.resignations.map(({ name, points }, at) => [
      `${capital(name)}: ${counted(points, "point")}`,
      () => this.act({ kind: "resign", points: at + 1 }),
    ]);
    const text = `${this.game.name} declines an offer that is less than it expects to win.`;
    ask("Resign this game?", text, [...answers, ["Stop here and review", () => this.act({ kind: "finish" })]]);
  }

  async hint() {
    const { game } = this;
    if (this.busy || game.over || game.review) return;
    this.verdict.clear(h("p", "quiet busy", "Thinking"));
    /** @type {Look} */
    const look = await post("/looks", { xgid: game.xgid }, this.signal);
    if (game !== this.game || this.busy) return;
    await this.#explain(look);
  }

  /** @param {Change} change */
  async act(change) {
    if (this.busy) return;
    this.busy = true;
    this.#drawControls();
    try {
      const asked = { version: this.game.version, tutor: prefs.tutor, mirrored: prefs.mirrored, ...change };
      /** @type {Game | {warning: Look}} */
      const answer = await post(this.address, asked, this.signal);
      if ("warning" in answer) {
        this.doubted = { change, look: answer.warning };
        const made = madeOf(answer.warning);
        const warning = `${choiceText(made?.choice ?? "")} is a blunder. It loses ${made?.loss.toFixed(3)}.`;
        return void fill(this.words, h("span", "blunder", `Tutor: ${warning}`));
      }
      if (change.kind === "finish") return go(`/review/${answer.review}`);
      await this.#playOut(answer);
    } catch (error) {
      if (!(error instanceof ServerError) || error.status !== 409) throw error;
      notice("This game had moved on in another tab, and is now up to date.", "bad");
      this.busy = false;
      await this.reload(true);
    } finally {
      this.busy = false;
      this.#drawControls();
    }
  }

  /**
   * Show what followed the person's action, at the pace that they chose.
   * @param {Game} game
   */
  async #playOut(game) {
    const scenes = game.scenes ?? [];
    this.hand.end();
    this.verdict.clear();
    for (const scene of prefs.pace ? scenes : []) {
      this.stage.show(scene, 0.8 * prefs.pace);
      if (scene.words) fill(this.words, scene.words);
      if (scene.kind === "roll") this.stage.board.tumble();
      const isOwnRoll = scene === scenes.at(-1) && scene.kind === "roll";
      await sleep(isOwnRoll ? Math.min(prefs.pace, 200) : PAUSES[scene.kind] * prefs.pace, this.signal);
    }
    // What the score sheet does not show, such as a resignation declined, stays in words.
    const told = !game.over && !game.options.includes("take") && scenes.findLast((scene) => scene.words)?.words;
    await this.show({ ...game, words: told || game.words });
  }
}

/** @param {Visit} visit */
export async function gamePage({ parts, signal, show }) {
  const address = `/games/${encodeURIComponent(parts[0])}`;
  /** @type {Game} */
  const game = await get(`${address}?mirrored=${prefs.mirrored}`, signal);
  const page = new GamePage(game, address, signal);
  page.stage.show(game);
  show(`You against ${game.name}`, page.stage.element);
  await page.show(game);
  if (!game.begun) await page.act({ kind: "begin" });
}
