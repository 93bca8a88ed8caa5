// Shows the server's pictures of the board, slides the checkers between them, and reports what a person points at.

import { h, svg } from "../base/dom.js";

export const [OFF, BAR] = [0, 25];
export const QUICK = 140;
const MOST_SLIDING = 8;
const DRAG_FROM = 6;

/**
 * @typedef {object} Input
 * @property {(point: number) => Side | null} lift Whose checker may be dragged from here.
 * @property {(point: number, other: boolean) => unknown} tap `other` is a right click, or Shift.
 * @property {(source: number, target: number, side: Side) => unknown} drop
 * @property {(point: number | null) => unknown} [point] The pointer or the focus is here.
 * @property {() => unknown} [dice]
 */

/** @param {Element} element @param {string} name */
const data = (element, name) => Number(element.getAttribute(`data-${name}`));
/** @param {Element} element */
const place = (element) => ({ x: data(element, "x"), y: data(element, "y") });
/** @param {unknown} target */
const pointOf = (target) => (target instanceof Element && target.matches(".zone") ? data(target, "point") : null);
/** @param {number} point */
export const pointName = (point) => (point === BAR ? "bar" : point === OFF ? "off" : String(point));

export class Board {
  element = h("div", "board");
  /** @type {Input | null} */
  #input = null;
  /** @type {{point: number, x: number, y: number, side: Side | null, checker?: SVGElement} | null} */
  #press = null;
  /** @type {number | null} The point that had the keyboard's focus before the picture changed. */
  #refocus = null;

  constructor() {
    const { element } = this;
    element.onpointerdown = (event) => this.#down(event);
    element.onpointermove = (event) => this.#move(event);
    element.onpointerup = (event) => this.#up(event);
    element.onpointercancel = () => this.#release();
    element.onpointerleave = () => this.#input?.point?.(null);
    element.oncontextmenu = (event) => this.#input && event.preventDefault();
    element.onmousedown = (event) => event.preventDefault();
    // A finger on a checker drags it. Anywhere else it scrolls the page.
    element.addEventListener("touchstart", (event) => this.#press?.side && event.preventDefault(), { passive: false });
    element.onkeydown = (event) => this.#key(event);
  }

  /** @param {Input | null} input */
  set input(input) {
    this.#input = input;
    this.#press = null;
    this.element.classList.toggle("live", Boolean(input));
    if (!input) this.offer(new Map());
  }

  /** @param {string} selector @returns {SVGElement[]} */
  #all(selector) {
    return [...this.element.querySelectorAll(selector)].filter((each) => each instanceof SVGElement);
  }

  /** @param {Side} side */
  #checkers(side) {
    const found = this.#all(`.checker.${side}`);
    return new Map(found.map((each) => [`${data(each, "point")} ${data(each, "height")}`, each]));
  }

  /** @param {Side} side @param {number} point From the bottom of the stack up. */
  #stack(side, point) {
    return this.#all(`.checker.${side}[data-point="${point}"]`).sort((a, b) => data(a, "height") - data(b, "height"));
  }

  /** @param {Frame} frame @param {number} milliseconds */
  show(frame, milliseconds = QUICK) {
    const before = { light: this.#checkers("light"), dark: this.#checkers("dark") };
    const focused = pointOf(document.activeElement);
    // The picture is the server's own, and holds nothing but numbers.
    this.element.innerHTML = frame.svg;
    this.#refocus = focused;
    if (this.#press) this.#press.checker = undefined;
    if (!milliseconds || matchMedia("(prefers-reduced-motion)").matches) return;
    for (const side of /** @type {Side[]} */ (["light", "dark"]))
      this.#slide(before[side], this.#checkers(side), milliseconds);
  }

  /** @param {Map<string, SVGElement>} before @param {Map<string, SVGElement>} now @param {number} duration */
  #slide(before, now, duration) {
    const gone = [...before].filter(([key]) => !now.has(key));
    const come = [...now].filter(([key]) => !before.has(key));
    if (come.length > MOST_SLIDING || come.length !== gone.length) return;
    come.forEach(([, checker], index) => {
      const [from, to] = [place(gone[index][1]), place(checker)];
      const held = new DOMMatrix(gone[index][1].style.transform);
      const start = `translate(${from.x + held.e - to.x}px, ${from.y + held.f - to.y}px)`;
      // It passes over the other checkers, but stays under any arrows.
      checker.parentNode?.insertBefore(checker, this.element.querySelector(".arrow"));
      checker.animate({ transform: [start, "none"] }, { duration, easing: "ease-in-out" });
    });
  }

  /** Let the dice be seen to land. */
  tumble() {
    for (const die of this.#all(".die")) die.classList.add("thrown");
  }

  /**
   * Make these points the ones that the keyboard can reach.
   * @param {Map<number, string>} labels
   */
  offer(labels) {
    for (const zone of this.#all(".zone")) {
      const label = labels.get(data(zone, "point"));
      if (label) Object.assign(zone, { tabIndex: 0, role: "button", ariaLabel: label });
      else for (const name of ["tabindex", "role", "aria-label"]) zone.removeAttribute(name);
      zone.onfocus = label ? () => this.#input?.point?.(data(zone, "point")) : null;
    }
    const offered = this.#all(".zone[tabindex]");
    if (this.#refocus !== null) (offered.find((zone) => data(zone, "point") === this.#refocus) ?? offered[0])?.focus();
    this.#refocus = null;
  }

  /**
   * Move the keyboard's focus to the next point on offer.
   * @param {number} way
   */
  focusNext(way) {
    const offered = this.#all(".zone[tabindex]");
    const at = offered.findIndex((zone) => zone.matches(":focus"));
    offered.at(at < 0 ? Math.min(way, 0) : (at + way) % offered.length)?.focus();
  }

  /**
   * Mark the top checkers of these points, one for each time that it is named.
   * @param {string} name @param {Side} side @param {number[]} points
   */
  mark(name, side, points) {
    for (const checker of this.#all(`.${name}`)) checker.classList.remove(name);
    for (const point of points) {
      this.#stack(side, point)
        .findLast((each) => !each.classList.contains(name))
        ?.classList.add(name);
    }
  }

  /** @param {number[]} points */
  showLandings(points) {
    for (const old of this.#all(".landing")) old.remove();
    for (const zone of this.#all(".zone").filter((each) => points.includes(data(each, "point")))) {
      const { x, y } = place(zone);
      zone.parentNode?.append(
        svg("circle", { class: "landing", cx: x, cy: y, r: 15, "data-point": data(zone, "point") }),
      );
    }
  }

  /** @param {PointerEvent} event */
  #down(event) {
    const point = pointOf(event.target);
    if (!this.#input || !event.isPrimary) return;
    if (document.activeElement instanceof HTMLElement || document.activeElement instanceof SVGElement)
      document.activeElement.blur();
    if (event.target instanceof Element && event.target.closest(".die")) this.#input.dice?.();
    if (point === null) return;
    this.#press = { point, x: event.clientX, y: event.clientY, side: this.#input.lift(point) };
    this.element.setPointerCapture(event.pointerId);
    this.#input.point?.(point);
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const press = this.#press;
    if (!press) return void this.#input?.point?.(pointOf(event.target));
    if (!press.side || (!press.checker && Math.hypot(event.clientX - press.x, event.clientY - press.y) < DRAG_FROM))
      return;
    press.checker ??= this.#stack(press.side, press.point).at(-1);
    const toBoard = this.element.querySelector("svg")?.getScreenCTM()?.inverse();
    if (!press.checker || !toBoard) return;
    const [at, home] = [new DOMPoint(event.clientX, event.clientY).matrixTransform(toBoard), place(press.checker)];
    press.checker.style.transform = `translate(${at.x - home.x}px, ${at.y - home.y}px)`;
    press.checker.parentNode?.append(press.checker);
  }

  /** @param {PointerEvent} event */
  async #up(event) {
    const press = this.#press;
    this.#press = null;
    if (!press) return;
    const target = document
      .elementsFromPoint(event.clientX, event.clientY)
      .map(pointOf)
      .find((each) => each !== null);
    try {
      if (target === press.point) await this.#input?.tap(target, event.button === 2 || event.shiftKey);
      else if (press.side && target != null) await this.#input?.drop(press.point, target, press.side);
    } finally {
      press.checker?.style.removeProperty("transform");
      if (event.pointerType === "touch") this.#input?.point?.(null);
    }
  }

  #release() {
    this.#press?.checker?.style.removeProperty("transform");
    this.#press = null;
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    const point = pointOf(event.target);
    if (point === null || (event.key !== "Enter" && event.key !== " ")) return;
    event.preventDefault();
    this.#input?.tap(point, event.shiftKey);
  }
}
