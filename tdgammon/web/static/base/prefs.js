// What a person chose, kept by the browser.

const KEY = "tdgammon";
const DEFAULTS = {
  theme: "auto",
  pace: 380, // Milliseconds for one hop of the opponent's.
  mirrored: false,
  oneTap: true,
  tutor: false,
  opponent: "casual",
  length: 5,
  cube: true,
  jacoby: false,
  beavers: false,
};

/** @type {typeof DEFAULTS} */
export const prefs = { ...DEFAULTS, ...JSON.parse(localStorage.getItem(KEY) ?? "{}") };

/** @param {Partial<typeof DEFAULTS>} changes */
export function setPrefs(changes) {
  localStorage.setItem(KEY, JSON.stringify(Object.assign(prefs, changes)));
  document.documentElement.dataset.theme = prefs.theme;
  if ("mirrored" in changes) dispatchEvent(new Event("mirrored"));
}

document.documentElement.dataset.theme = prefs.theme;
