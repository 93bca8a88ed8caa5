// The entry point: which page each address shows, and what surrounds them all.

import { get, sleep } from "./base/api.js";
import { notice } from "./base/dom.js";
import { startRouter } from "./base/router.js";
import { drillsPage } from "./pages/drills.js";
import { gamePage } from "./pages/game.js";
import { improvePage } from "./pages/improve.js";
import { learnPage } from "./pages/learn.js";
import { libraryPage } from "./pages/library.js";
import { lobbyPage } from "./pages/lobby.js";
import { reviewPage } from "./pages/review.js";
import { studyPage } from "./pages/study.js";
import { settingsButton } from "./parts/settings.js";
import { acceptDrops } from "./parts/uploads.js";

const PATIENCE = 1200;

/** A warm start is ready before this says anything. */
async function tellOfCompiling() {
  await sleep(PATIENCE);
  /** @type {Status} */
  let status = await get("/status");
  while (status.preparing) {
    notice(`Compiling ${status.preparing}  for this machine, just this once`, "busy");
    await sleep(500);
    status = await get("/status");
  }
  document.querySelector("#notices .busy")?.remove();
}

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  if (event.reason?.name === "AbortError") return;
  if (event.reason?.name !== "ServerError") reportError(event.reason);
  notice(event.reason?.message ?? String(event.reason), "bad");
});

document.querySelector("header")?.append(settingsButton());
acceptDrops();
startRouter({
  play: (visit) => (visit.parts.length ? gamePage : lobbyPage)(visit),
  review: (visit) => (visit.parts.length ? reviewPage : libraryPage)(visit),
  study: studyPage,
  improve: (visit) => (visit.parts.length ? drillsPage : improvePage)(visit),
  learn: learnPage,
});
tellOfCompiling();
