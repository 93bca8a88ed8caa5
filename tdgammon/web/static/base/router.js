// Every view has an address, and links change the page without loading it again.

import { fill, h } from "./dom.js";
import { capital } from "./words.js";

/** @type {Record<string, (visit: Visit) => Promise<void>>} */
let pages = {};
let leaving = new AbortController();

async function render() {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const main = document.querySelector("main") ?? document.body;
  const [section = "play", ...parts] = location.pathname.split("/").filter(Boolean);
  for (const link of document.querySelectorAll("header nav a")) {
    link.ariaCurrent = link.getAttribute("href") === `/${section}` ? "page" : null;
  }
  let shown = false;
  /** @type {Visit["show"]} */
  const show = (title, ...content) => {
    signal.throwIfAborted();
    document.title = `${title} · tdgammon`;
    main.replaceChildren();
    fill(main, content);
    scrollTo(0, 0);
    shown = true;
  };
  try {
    const query = new URLSearchParams(location.search);
    await pages[section]({ parts: parts.map(decodeURIComponent), query, signal, show });
  } catch (error) {
    if (shown || signal.aborted || !(error instanceof Error)) throw error;
    const back = h("a", { class: "button", href: `/${section}` }, `Back to ${capital(section)}`);
    show("Not found", h("div", "empty", h("h1", "", "That cannot be shown"), h("p", "", capital(error.message)), back));
  }
}

/** @param {string} address */
export function go(address) {
  history.pushState(null, "", address);
  render();
}

/**
 * Keep the address in step with a page that changes itself.
 * @param {string} address
 */
export const setAddress = (address) => history.replaceState(null, "", address);

/** @param {typeof pages} sections */
export function startRouter(sections) {
  pages = sections;
  addEventListener("popstate", render);
  addEventListener("click", (event) => {
    const link = event.target instanceof Element && event.target.closest("a[href]:not([download])");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (event.detail && link instanceof HTMLElement) link.blur();
    go(link.getAttribute("href") ?? "/");
  });
  render();
}
