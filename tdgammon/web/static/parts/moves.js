// A game's moves in two columns, as on a score sheet.

import { h } from "../base/dom.js";
import { choiceText, MARKS } from "../base/words.js";
import { madeOf } from "./verdict.js";

/**
 * The grade of a move that was an error or worse.
 * @param {Line | undefined} line
 */
export function faultOf(line) {
  const grade = madeOf(line?.look)?.grade;
  return grade === "error" || grade === "blunder" ? grade : null;
}

/** @param {Line[]} lines @param {(line: Line, content: Child, name: string) => HTMLElement} cell */
export function scoreSheet(lines, cell) {
  const cells = lines.map((line, at) => {
    const [fault, before] = [faultOf(line), lines[at - 1]];
    const content = [
      line.dice && h("span", "roll", line.dice.join("")),
      h("span", "play", choiceText(line.choice)),
      fault && h("b", { title: fault }, MARKS[fault]),
    ];
    const opensRow = !before || before.seat >= line.seat;
    return [opensRow && h("span", "number", line.number), cell(line, content, `move seat-${line.seat} ${fault ?? ""}`)];
  });
  const element = h("div", "moves", cells);
  // A game that is out of sight is not laid out, and this stands for its height.
  element.style.setProperty("--rows", String(element.querySelectorAll(".number").length));
  return element;
}

/**
 * Bring a move into sight without scrolling the page.
 * @param {HTMLElement} list @param {HTMLElement} item
 */
export function reveal(list, item) {
  const [top, margin] = [item.getBoundingClientRect().top - list.getBoundingClientRect().top, 2 * item.offsetHeight];
  if (top < margin || top > list.clientHeight - margin) list.scrollTop += top - list.clientHeight / 2;
}
