// Building the page. Text always goes in as text, so a name or a comment from a file can never be markup.

import { capital } from "./words.js";

const ICONS = {
  back: "M15 6l-7 6 7 6",
  on: "M9 6l7 6-7 6",

  undo: "M9 14L4 9l5-5M4 9h10a6 6 0 010 12h-3",
  turn: "M7 20V4M3 8l4-4 4 4M17 4v16M13 16l4 4 4-4",
  swap: "M4 8h16M16 4l4 4-4 4M20 16H4M8 12l-4 4 4 4",
  hint: "M9 18h6M10 21h4M12 3a6 6 0 00-3 11.2V15h6v-.8A6 6 0 0012 3z",
  flag: "M5 21V4M5 4h13l-3 4 3 4H5",
  search: "M11 4a7 7 0 100 14 7 7 0 000-14zM21 21l-5-5",
  save: "M12 4v11M7 11l5 5 5-5M5 20h14",
  add: "M12 16V5M7 9l5-5 5 5M5 20h14",
  delete: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",

  edit: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  settings: "M4 7h9M17 7h3M4 17h3M11 17h9M15 5a2 2 0 100 4 2 2 0 000-4zM9 15a2 2 0 100 4 2 2 0 000-4z",
};

/** @template {Element} E @param {E} element @param {Record<string, any>} attributes @param {Child[]} children */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("aria-") && value != null) element.setAttribute(name, String(value));
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Record<string, any> | string} [attributes] Text is the class. @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  return build(
    document.createElement(tag),
    typeof attributes === "string" ? { class: attributes } : attributes,
    children,
  );
}

/** @param {string} tag @param {Record<string, any>} attributes @param {Child[]} children */
export function svg(tag, attributes, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {Child} child @returns {(Node | string)[]} */
function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes);
  return child instanceof Node ? [child] : child || child === 0 ? [String(child)] : [];
}

/** @param {Element} control */
const identity = (control) => control.getAttribute("data-key") ?? control.ariaLabel ?? control.textContent;

/**
 * Replace an element's content. The keyboard's focus goes to the new control that stands for the one that had it.
 * @template {Element} E @param {E} element @param {Child[]} children
 */
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) ? document.activeElement : null;
  element.replaceChildren(...nodes(children));
  if (focused) {
    const heir = [...element.querySelectorAll(focused.localName)].find((each) => identity(each) === identity(focused));
    if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
  }
  return element;
}

/** @param {keyof typeof ICONS} name */
export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: ICONS[name] }));

/** @param {Child} label @param {() => unknown} act @param {Record<string, any>} [attributes] */
export function button(label, act, attributes = {}) {
  /** @param {MouseEvent} event */
  const onclick = (event) => {
    // After a click the keys belong to the page, where Space means more than pressing this again.
    if (event.detail) element.blur();
    act();
  };
  const element = h("button", { type: "button", onclick, ...attributes }, label);
  return element;
}

/** @param {keyof typeof ICONS} name @param {string} label @param {() => unknown} act @param {object} [attributes] */
export const iconButton = (name, label, act, attributes = {}) =>
  button(icon(name), act, { class: "square", "aria-label": label, title: label, ...attributes });

/** @param {string} label @param {Child[]} control */
export const field = (label, ...control) => h("label", "field", h("span", "", label), control);

/** @param {Child} label @param {boolean} checked @param {(checked: boolean) => unknown} change */
export function toggle(label, checked, change) {
  const input = h("input", { type: "checkbox", checked, onchange: () => change(input.checked) });
  const element = h("label", "toggle", input, label);
  input.dataset.key = element.textContent ?? "";
  return element;
}

/**
 * One of a few values, as a row of radio buttons.
 * @template T
 * @param {string} label
 * @param {[T, Child][]} options
 * @param {T} chosen
 * @param {(value: T) => unknown} change
 */
export function choices(label, options, chosen, change, look = "segments") {
  const radios = options.map(([value, text]) => {
    const attributes = { name: label, checked: value === chosen, "data-key": `${label} ${value}` };
    return h(
      "label",
      "",
      h("input", { type: "radio", onchange: () => change(value), ...attributes }),
      h("span", "", text),
    );
  });
  return h("fieldset", look, h("legend", "", label), h("div", "", radios));
}

/**
 * @template T
 * @param {string} label
 * @param {[T, string][]} options
 * @param {T} chosen
 * @param {(value: T) => unknown} change
 */
export function menu(label, options, chosen, change) {
  const onchange = () => change(options[select.selectedIndex][0]);
  const items = options.map(([value, text]) => h("option", { selected: value === chosen }, text));
  const select = h("select", { "aria-label": label, onchange }, items);
  return select;
}

/** @param {string} label @param {number} value @param {object} limits @param {(value: number) => unknown} change */
export function numberField(label, value, limits, change) {
  const onchange = () => input.reportValidity() && change(input.valueAsNumber);
  const input = h("input", { type: "number", required: true, "data-key": label, value, onchange, ...limits });
  return field(label, input);
}

/** @param {string} title @param {(close: () => void) => Child} content */
export function dialog(title, content) {
  const element = h("dialog", { "aria-label": title, closedby: "any", onclose: () => element.remove() });
  document.body.append(
    fill(
      element,
      h("h2", "", title),
      content(() => element.close()),
    ),
  );
  element.showModal();
}

/** @param {string} title @param {string} text @param {[label: string, act: () => unknown][]} answers */
export function ask(title, text, answers) {
  dialog(title, (close) => {
    const buttons = answers.map(([label, act]) => button(label, () => [close(), act()], { class: "danger" }));
    return [h("p", "quiet", text), h("div", "row end", buttons, button("Cancel", close, { autofocus: true }))];
  });
}

/**
 * A passing message, which replaces the last of its kind.
 * @param {string} text @param {"good" | "bad" | "busy"} kind
 */
export function notice(text, kind = "good") {
  const old = document.querySelector(`#notices .${kind}`);
  if (kind === "busy" && old?.textContent === text) return;
  const element = h("p", kind, capital(text));
  old?.remove();
  document.getElementById("notices")?.append(element);
  if (kind !== "busy") setTimeout(() => element.remove(), kind === "bad" ? 6000 : 2000);
}

/**
 * The page's keys, which leave alone whatever a control or a dialog needs.
 * @param {AbortSignal} signal @param {Record<string, () => unknown>} actions
 */
export function keys(signal, actions) {
  /** @param {KeyboardEvent} event */
  const press = (event) => {
    const { key, target } = event;
    const typing = "dialog, select, textarea, input:not([type=checkbox])";
    const owners = key === " " || key === "Enter" ? `${typing}, input, button, a, summary` : typing;
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || !actions[key]) return;
    if (target instanceof Element && target.closest(owners)) return;
    event.preventDefault();
    if (!event.repeat || key.startsWith("Arrow")) actions[key]();
  };
  addEventListener("keydown", press, { signal });
}
