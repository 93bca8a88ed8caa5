import { button, choices, dialog, h, iconButton } from "../base/dom.js";
import { prefs, setPrefs } from "../base/prefs.js";

const KEYS = [
  ["Space", "Roll, confirm, or go on"],
  ["← →", "Pick a checker, or step through a review"],
  ["Enter", "Move that checker. With Shift, by the other die"],
  ["M", "Type a move, such as 8/5 6/5"],
  ["U, S", "Undo, or swap the dice"],
  ["D, T, P", "Double, take, pass"],
  ["H", "Hint"],
  ["↑ ↓", "Your previous or next error"],
  ["F", "See a review from the other side"],
];

/**
 * @template {keyof typeof prefs} Name
 * @param {string} label
 * @param {Name} name
 * @param {[(typeof prefs)[Name], string][]} options
 */
const setting = (label, name, options) => choices(label, options, prefs[name], (value) => setPrefs({ [name]: value }));

function openSettings() {
  dialog("Settings", (close) => [
    setting("Theme", "theme", [
      ["auto", "System"],
      ["light", "Light"],
      ["dark", "Dark"],
    ]),
    setting("Opponent’s moves", "pace", [
      [750, "Slow"],
      [380, "Normal"],
      [170, "Fast"],
      [0, "Instant"],
    ]),
    setting("Your home board", "mirrored", [
      [true, "On the left"],
      [false, "On the right"],
    ]),
    setting("Tapping a checker", "oneTap", [
      [true, "Moves it"],
      [false, "Picks it up"],
    ]),
    h(
      "details",
      "",
      h("summary", "", "Keys"),
      h(
        "dl",
        "keys",
        KEYS.map(([key, use]) => [h("dt", "", h("kbd", "", key)), h("dd", "", use)]),
      ),
    ),
    h("div", "row end", button("Done", close, { class: "primary" })),
  ]);
}

export const settingsButton = () => iconButton("settings", "Settings", openSettings, { class: "square plain" });
