// Choosing an opponent and a game, or going back to one in play.

import { get, post, remove } from "../base/api.js";
import { ask, button, choices, fill, h, iconButton, menu, numberField, toggle } from "../base/dom.js";
import { prefs, setPrefs } from "../base/prefs.js";
import { go } from "../base/router.js";
import { capital, lengthText, relative, whole } from "../base/words.js";

import { Stage } from "../parts/stage.js";

const LEVELS = ["beginner", "casual", "club", "master", "expert"];
const LENGTHS = [1, 3, 5, 7, 11];
const RUN = "run:";

/** @param {Lobby["games"]} games @param {() => unknown} changed */
function gamesInPlay(games, changed) {
  const rows = games.map((game) => {
    const discard = () =>
      ask(`Discard the game against ${game.name}?`, "It will not go into your library.", [
        ["Discard", () => remove(`/games/${game.id}`).then(changed)],
      ]);
    const detail = h(
      "span",
      "small quiet",
      `${lengthText(game.length)} · ${game.mine}–${game.theirs} · ${relative(game.played)}`,
    );
    const link = h("a", { href: `/play/${game.id}` }, h("b", "", `Continue against ${game.name}`), detail);
    return h(
      "li",
      "",
      link,
      iconButton("delete", `Discard the game against ${game.name}`, discard, { class: "square plain" }),
    );
  });
  return rows.length > 0 && h("ul", "card in-play", rows);
}

/** @param {() => unknown} changed */
function rules(changed) {
  /** @param {Partial<typeof prefs>} changes */
  const set = (changes) => [setPrefs(changes), changed()];
  const { length, cube } = prefs;
  const isListed = !length || LENGTHS.includes(length);
  /** @type {[number, Child][]} */
  const lengths = [
    ...LENGTHS.map((to) => /** @type {[number, Child]} */ ([to, to])),
    [isListed ? 15 : length, "More"],
    [0, "Money"],
  ];
  return [
    choices("Match to", lengths, length, (length) => set({ length })),
    !isListed && numberField("Points", length, { min: 1, max: 64 }, (length) => setPrefs({ length })),
    !length &&
      h(
        "div",
        "row",
        toggle("Cube", cube, (cube) => set({ cube })),
        cube && toggle("Jacoby rule", prefs.jacoby, (jacoby) => set({ jacoby })),
        cube && toggle("Beavers", prefs.beavers, (beavers) => set({ beavers })),
      ),
  ];
}

/** @param {Visit} visit */
export async function lobbyPage({ query, signal, show }) {
  /** @type {Lobby} */
  let lobby = await get("/games", signal);
  const [stage, xgid, asked] = [new Stage(), query.get("from"), query.get("run")];
  const age = query.has("age") ? Number(query.get("age")) : null;
  const known = [...Object.keys(lobby.opponents), ...lobby.runs.map((run) => RUN + run)];
  let opponent = asked ? RUN + asked : known.includes(prefs.opponent) ? prefs.opponent : LEVELS[1];

  async function start() {
    const { length, cube, jacoby, beavers } = prefs;
    const run = opponent.startsWith(RUN) ? opponent.slice(RUN.length) : null;
    const money = length || !cube ? {} : { jacoby, beavers };
    const seed = query.has("seed") ? Number(query.get("seed")) : null;
    const game = await post("/games", {
      opponent,
      run,
      age: run === asked ? age : null,
      length,
      cube,
      ...money,
      xgid,
      seed,
    });
    go(`/play/${game.id}`);
  }

  /** @param {string} chosen */
  function choose(chosen) {
    opponent = chosen;
    setPrefs({ opponent });
    draw();
  }

  async function reload() {
    lobby = await get("/games", signal);
    draw();
  }

  function draw() {
    const isLevel = LEVELS.includes(opponent);
    const others = known.filter((name) => !LEVELS.includes(name));
    const aged = age !== null && opponent === RUN + asked ? `, after ${whole(age)} games` : "";
    /** @type {[string, Child][]} */
    const levels = [...LEVELS, isLevel ? others[0] : opponent].map((name) => [
      name,
      LEVELS.includes(name) ? capital(name) : "Other",
    ]);
    stage.seat(["You", opponent.startsWith(RUN) ? opponent.slice(RUN.length) : capital(opponent)]);
    fill(
      stage.side,
      !xgid && !asked && gamesInPlay(lobby.games, reload),
      h(
        "section",
        "card roomy",
        h("h1", "", xgid ? "Play on from here" : "New game"),
        choices("Opponent", levels, opponent, choose, "segments tiles"),
        !isLevel &&
          menu(
            "Other opponents",
            others.map((name) => [name, name.replace(RUN, "Your run ")]),
            opponent,
            choose,
          ),
        h("p", "small quiet", lobby.opponents[opponent] ?? `A network that you trained${aged}`),
        !xgid && rules(draw),
        toggle("Tutor: warn me before a blunder", prefs.tutor, (tutor) => setPrefs({ tutor })),
        button("Play", start, { class: "primary big" }),
      ),
    );
  }

  stage.element.classList.add("lobby");
  draw();
  show("Play", stage.element);
  const drawBoard = async () =>
    xgid ? stage.view(xgid) : stage.show(await get(`/boards/start?mirrored=${prefs.mirrored}`, signal));
  addEventListener("mirrored", drawBoard, { signal });
  await drawBoard();
}
