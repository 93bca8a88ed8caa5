// The library: adding matches, and finding one to review.

import { get, latest, remove, sleep } from "../base/api.js";
import { ask, button, fill, h, icon, iconButton } from "../base/dom.js";
import { setAddress } from "../base/router.js";
import { counted, lengthText, whole } from "../base/words.js";
import { addFiles, uploads } from "../parts/uploads.js";

const MOST_PROBLEMS = 50;

/** @param {Status} limits */
function dropZone(limits) {
  const onchange = () => {
    addFiles([...(picker.files ?? [])]);
    picker.value = "";
  };
  const picker = h("input", { type: "file", multiple: true, hidden: true, onchange });
  const kinds = `${limits.suffixes.join(" ")}, up to ${limits.max_bytes / 2 ** 20} MB each. They stay on this machine.`;
  const words = h(
    "div",
    "",
    h("h1", "", "Drop matches here"),
    h("p", "quiet", `One file, hundreds, or a folder: ${kinds}`),
  );
  return h(
    "section",
    "drop",
    words,
    button([icon("add"), "Choose files"], () => picker.click(), { class: "primary" }),
    picker,
  );
}

function uploadReport() {
  const { total, done, added, known, problems } = uploads;
  const counts = [
    added && `${counted(added, "match", "matches")} added`,
    known && `${whole(known)} already in the library`,
    problems.length && `${whole(problems.length)} not added`,
  ];
  return [
    done < total && h("progress", { max: total, value: done, "aria-label": "Files read" }),
    h("b", "", counts.filter(Boolean).join(", ")),
    h(
      "ul",
      "problems",
      problems.slice(0, MOST_PROBLEMS).map((problem) => h("li", "", problem)),
    ),
  ];
}

/** @param {Entry} entry @param {Listing} listing @param {() => unknown} changed */
function row(entry, { mine, in_hand }, changed) {
  const players =
    mine.includes(entry.players[1].key) && !mine.includes(entry.players[0].key)
      ? entry.players.toReversed()
      : entry.players;
  const title = players.map((each) => each.name).join(" against ");
  const discard = () =>
    ask("Delete this match?", `${title}, with its review and its drills.`, [
      ["Delete", () => remove(`/matches/${entry.id}`).then(changed)],
    ]);
  const ratings = players.map((each) => each.pr?.toFixed(1) ?? "–");
  const state = {
    waiting: entry.id === in_hand ? h("span", "quiet busy", "Reviewing") : h("span", "quiet", "Waiting"),
    failed: h("span", "blunder", "Failed"),
    done: [h("b", "", ratings[0]), h("span", "quiet", ` / ${ratings[1]}`)],
  };
  const names = [h("b", "", players[0].name), h("span", "quiet", " against "), h("b", "", players[1].name)];
  return h(
    "li",
    "",
    h(
      "a",
      { href: `/review/${entry.id}`, "data-key": entry.id, title: entry.file },
      h("span", "who", names),
      h("span", "when small quiet", `${entry.date} · ${lengthText(entry.length)}`),
      h("span", "outcome", `${players[0].score}–${players[1].score}`),
      h("span", "rating", entry.status === "done" && h("small", "quiet", "PR "), state[entry.status]),
    ),
    h(
      "a",
      {
        class: "button square plain",
        href: `/api/matches/${entry.id}/file`,
        download: true,
        title: "Save the file",
        "aria-label": `Save ${title}`,
      },
      icon("save"),
    ),
    iconButton("delete", `Delete ${title}`, discard, { class: "square plain", title: "Delete" }),
  );
}

/** @param {Visit} visit */
export async function libraryPage({ query, signal, show }) {
  const asked = { page: query.get("page") ?? "0", search: query.get("search") ?? "" };
  const [report, count, list, foot] = [
    h("section", { class: "card", role: "status" }),
    h("p", "quiet"),
    h("ul", "matches"),
    h("div", "row spread"),
  ];
  const oninput = () => turn(0, search.value);
  const search = h("input", {
    type: "search",
    placeholder: "Find a player",
    "aria-label": "Find a player",
    value: asked.search,
    oninput,
  });
  const shelf = h("section", "stack", h("div", "row spread", count, search), list, foot);
  let [waiting, last] = [0, ""];

  /** @param {number} page */
  function turn(page, text = asked.search) {
    Object.assign(asked, { page: String(page), search: text });
    setAddress(page || text ? `/review?${new URLSearchParams(asked)}` : "/review");
    return reload();
  }

  const reload = latest(async () => {
    /** @type {Listing} */
    const listing = await get(`/matches?${new URLSearchParams(asked)}`, signal);
    const [page, { total, page_size }] = [Number(asked.page), listing];
    if (page && !listing.matches.length) return void turn(page - 1);
    waiting = listing.waiting;
    if (last === JSON.stringify(listing)) return;
    last = JSON.stringify(listing);
    shelf.hidden = !total && !asked.search;
    const busy = listing.stalled
      ? ` · Reviewing has stopped: ${listing.stalled}`
      : waiting > 0 && h("span", "busy", `${whole(waiting)} to review`);
    fill(count, h("b", "", counted(total, "match", "matches")), busy);
    fill(
      list,
      listing.matches.map((entry) => row(entry, listing, reload)),
    );
    const clear = () =>
      ask("Delete the whole library?", "Every match, review and drill will go. Export it first if in doubt.", [
        ["Delete all", () => remove("/matches").then(reload)],
      ]);
    const pager = [
      button("Newer", () => turn(page - 1), { disabled: !page }),
      button("Older", () => turn(page + 1), { disabled: (page + 1) * page_size >= total }),
    ];
    const exportAll = h(
      "a",
      { class: "button plain", href: "/api/matches/export", download: true },
      icon("save"),
      "Export all",
    );
    fill(
      foot,
      h("div", "row", total > page_size && pager),
      h("div", "row", exportAll, button([icon("delete"), "Delete all"], clear, { class: "plain" })),
    );
  });

  function tell() {
    fill(report, uploadReport()).hidden = !uploads.total && !uploads.problems.length;
    waiting ||= uploads.total;
    if (uploads.done === uploads.total) reload();
  }

  const [limits] = await Promise.all([get("/status", signal), reload()]);
  show("Review", h("div", "page", dropZone(limits), report, shelf));
  addEventListener("uploads", tell, { signal });
  tell();
  for (;;) {
    await sleep(700, signal);
    if (waiting || uploads.done < uploads.total) await reload();
  }
}
