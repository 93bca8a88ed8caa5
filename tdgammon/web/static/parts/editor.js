// Setting up a position by hand. It only edits a draft: the server says whether that is a possible position.

import { button, choices, field, h, menu, notice, numberField, toggle } from "../base/dom.js";
import { BAR, OFF, pointName } from "./board.js";
import { chip } from "./stage.js";

/** @import { Input } from "./board.js" */

const FACES = [1, 2, 3, 4, 5, 6];
const CUBES = Array.from({ length: 13 }, (_, power) => 2 ** power);

/**
 * A side's counts, and where in them a point of the board is.
 * @param {Draft} draft @param {Side} side @param {number} point @returns {[number[], number]}
 */
const slot = (draft, side, point) =>
  side === "light" ? [draft.mine, point] : [draft.theirs, point === BAR || point === OFF ? point : BAR - point];

/** @param {Draft} draft @param {Side} side @param {number} point */
function countAt(draft, side, point) {
  const [counts, at] = slot(draft, side, point);
  return counts[at];
}

/**
 * Any checkers of the other side that were there go off the board.
 * @param {Draft} draft @param {Side} side @param {number} source @param {number} target
 */
function shift(draft, side, source, target) {
  const other = side === "light" ? "dark" : "light";
  while (target !== BAR && target !== OFF && countAt(draft, other, target)) shift(draft, other, target, OFF);
  const [counts, from] = slot(draft, side, source);
  counts[from]--;
  counts[slot(draft, side, target)[1]]++;
}

export class Editor {
  /** @type {Side | "remove"} */
  tool = "light";

  /** @param {Draft} draft @param {() => Promise<unknown>} changed */
  constructor(draft, changed) {
    this.draft = draft;
    this.changed = changed;
  }

  /** @param {Partial<Draft>} changes */
  set(changes) {
    Object.assign(this.draft, changes);
    return this.changed();
  }

  /** @param {number} point */
  #owner(point) {
    /** @type {Side[]} */
    const sides = this.tool === "dark" ? ["dark", "light"] : ["light", "dark"];
    return sides.find((side) => countAt(this.draft, side, point)) ?? null;
  }

  /** @type {Input} */
  input = {
    lift: (point) => this.#owner(point),
    drop: (source, target, side) => {
      shift(this.draft, side, source, target);
      return this.changed();
    },
    tap: (point, other) => {
      const [owner, { tool }] = [this.#owner(point), this];
      if (tool === "remove" || other) return owner && this.input.drop(point, OFF, owner);
      if (countAt(this.draft, tool, OFF)) return this.input.drop(OFF, point, tool);
      notice(`All 15 ${tool} checkers are on the board. Drag one, or remove one first.`, "bad");
    },
  };

  /** What the keyboard's user hears of each point. */
  labels() {
    const points = Array.from({ length: BAR }, (_, at) => at + 1);
    const held = (/** @type {number} */ at) =>
      `${countAt(this.draft, "light", at)} light, ${countAt(this.draft, "dark", at)} dark`;
    return new Map(points.map((at) => [at, `Point ${pointName(at)}: ${held(at)}`]));
  }

  /** @param {() => Promise<Draft>} start */
  tools(start) {
    const empty = () => [15, ...Array(BAR).fill(0)];
    /** @type {[Side | "remove", Child][]} */
    const tools = [
      ["light", [chip("light"), "Add"]],
      ["dark", [chip("dark"), "Add"]],
      ["remove", "Remove"],
    ];
    const restart = () => start().then(({ mine, theirs }) => this.set({ mine, theirs }));
    return [
      choices("A tap on a point", tools, this.tool, (tool) => Object.assign(this, { tool })),
      h("p", "small quiet", "Or drag checkers anywhere. A right click removes one."),
      h(
        "div",
        "row tools",
        button("Clear the board", () => this.set({ mine: empty(), theirs: empty() })),
        button("Starting position", restart),
      ),
    ];
  }

  /** The other side is on roll, and so comes to the bottom. */
  swapSides() {
    const { mine, theirs, my_score, their_score, owner } = this.draft;
    const scores = { my_score: their_score, their_score: my_score };
    return this.set({
      mine: theirs,
      theirs: mine,
      ...scores,
      owner: { me: "them", them: "me" }[owner] ?? owner,
      doubles: 0,
    });
  }

  /** The dice, the cube and the score. */
  situation() {
    const { draft } = this;
    const { dice, length } = draft;
    /** @type {[string, string][]} */
    const moments = [
      ["play", "A play"],
      ["double", "Double?"],
      ["take", "Take?"],
    ];
    /** @param {string} moment */
    const setMoment = (moment) => {
      const owner = moment !== "play" && draft.owner === "nobody" ? "centre" : draft.owner;
      this.set({ dice: moment === "play" ? [3, 1] : null, doubles: Number(moment === "take"), owner });
    };
    /** @param {number} at */
    const die = (at) => {
      const change = (/** @type {number} */ face) =>
        this.set({ dice: at ? [dice?.[0] ?? 1, face] : [face, dice?.[1] ?? 1] });
      return choices(
        at ? "Other die" : "Dice",
        FACES.map((face) => [face, face]),
        dice?.[at] ?? 0,
        change,
        "segments",
      );
    };
    /** @type {[string, string][]} */
    const owners = [
      ["centre", "Centre"],
      ["me", "Light"],
      ["them", "Dark"],
      ["nobody", "No cube"],
    ];
    /** @param {number} cube */
    const setCube = (cube) => this.set({ cube, owner: cube === 1 ? "centre" : draft.owner === "them" ? "them" : "me" });
    /** @param {string} owner */
    const setOwner = (owner) =>
      this.set({ owner, cube: owner === "me" || owner === "them" ? Math.max(draft.cube, 2) : 1 });
    /** @type {[number, string][]} */
    const lengths = Array.from({ length: 65 }, (_, to) => [to, to ? `Match to ${to}` : "Money"]);
    /** @param {number} to */
    const setLength = (to) => {
      const fit = (/** @type {number} */ score) => Math.max(Math.min(score, to - 1), 0);
      this.set({ length: to, my_score: fit(draft.my_score), their_score: fit(draft.their_score) });
    };
    const scores = { min: 0, max: length - 1 };
    return [
      choices("The decision", moments, dice ? "play" : draft.doubles ? "take" : "double", setMoment, "segments bare"),
      dice && h("div", "dice", die(0), die(1)),
      h(
        "div",
        "fields pairs",
        field(
          "Cube",
          menu(
            "Cube",
            CUBES.map((cube) => [cube, String(cube)]),
            draft.cube,
            setCube,
          ),
        ),
        field("Held by", menu("Held by", owners, draft.owner, setOwner)),
        h("div", "whole", field("Playing for", menu("Playing for", lengths, length, setLength))),
        length > 0 && numberField("Light’s score", draft.my_score, scores, (my_score) => this.set({ my_score })),
        length > 0 &&
          numberField("Dark’s score", draft.their_score, scores, (their_score) => this.set({ their_score })),
      ),
      h(
        "div",
        "row",
        length > 1 &&
          Math.max(draft.my_score, draft.their_score) === length - 1 &&
          toggle("Crawford game", draft.crawford, (crawford) => this.set({ crawford })),
        !length && toggle("Jacoby rule", draft.jacoby, (jacoby) => this.set({ jacoby })),
        !length && toggle("Beavers", draft.beavers, (beavers) => this.set({ beavers })),
      ),
    ];
  }
}
