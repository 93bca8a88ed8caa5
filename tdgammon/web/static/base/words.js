// Numbers and terms as the page writes them.

/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {number} value */
export const whole = (value) => value.toLocaleString("en");

/** @param {number} count @param {string} thing */
export const counted = (count, thing, things = `${thing}s`) => `${whole(count)} ${count === 1 ? thing : things}`;

/** @param {number} value */
export function signed(value, digits = 3) {
  const size = Math.abs(value).toFixed(digits);
  return (value < 0 && Number(size) ? "−" : "+") + size;
}

/** @param {number} share */
export const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;

/**
 * Such as 50k.
 * @param {number} value
 */
export const short = (value) => value.toLocaleString("en", { notation: "compact" }).replace("K", "k");

/**
 * A play stays in its notation, and any other choice gets a player's word for it.
 * @param {string} choice
 */
export const choiceText = (choice) => (choice.includes("/") ? choice : capital(choice === "drop" ? "pass" : choice));

/** @param {number} length */
export const lengthText = (length) => (length ? `Match to ${length}` : "Money");

/**
 * Such as "in 3 days".
 * @param {number} seconds Since 1970.
 */
export function relative(seconds) {
  const minutes = (seconds - Date.now() / 1000) / 60;
  const size = Math.abs(minutes);
  if (size < 1) return minutes < 0 ? "just now" : "in a moment";
  const unit = size < 60 ? "minute" : size < 1400 ? "hour" : "day";
  return new Intl.RelativeTimeFormat("en").format(Math.round(minutes / { minute: 1, hour: 60, day: 1440 }[unit]), unit);
}

/**
 * Each grade has a mark as well as a colour.
 * @type {Record<Grade, string>}
 */
export const MARKS = { best: "✓", close: "✓", error: "?", blunder: "??" };
