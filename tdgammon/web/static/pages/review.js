// Stepping through a match, while its verdicts come in.

import { get, latest, poll, post } from "../base/api.js";
import { button, fill, h, icon, iconButton, keys, notice } from "../base/dom.js";
import { setAddress } from "../base/router.js";
import { choiceText, counted, lengthText, percent, signed } from "../base/words.js";
import { Chart } from "../parts/chart.js";
import { faultOf, reveal, scoreSheet } from "../parts/moves.js";
import { matchPlot, ratings } from "../parts/overview.js";
import { Stage } from "../parts/stage.js";
import { Verdict } from "../parts/verdict.js";

/** @param {Walkthrough} match @returns {Stop[]} */
const stopsOf = (match) =>
  match.games.flatMap(({ moves }, at) => [
    ...moves.map((line) => ({ game: at + 1, address: `${at + 1}/${line.step}`, line })),
    { game: at + 1, address: `${at + 1}/end` },
  ]);

/** @param {Walkthrough} match @param {ReviewedGame} game */
const resultText = (match, { winner, points }) =>
  winner === null ? "The game is unfinished" : `${counted(points, "point")} to ${match.names[winner]}`;

class ReviewPage {
  stage = new Stage();
  players = h("section", "card");
  sheet = h("div", "sheet");
  caption = h("div", "card");
  summary = h("section", "card summary");
  graphTitle = h("p", "small quiet");
  chart = new Chart("The course of the match", (point) => this.go(this.plot.points[point].x));
  /** @type {Arrow[]} */
  arrows = [];
  /** @type {Stop[]} */
  stops = [];
  at = 0;

  /** @param {Review} review @param {AbortSignal} signal */
  constructor(review, signal) {
    this.review = review;
    /** @type {Seat} The player at the bottom, whose errors the keys jump between. */
    this.seat = review.players.findIndex((each) => review.mine.includes(each.key)) === 1 ? 1 : 0;
    this.plot = matchPlot(review.walkthrough, [], this.seat);
    this.verdict = new Verdict(signal, (arrows) => this.#point(arrows));
    const [back, on] = [() => this.go(this.at - 1), () => this.go(this.at + 1)];
    const [earlier, later] = [() => this.#jump(-1), () => this.#jump(1)];
    const flip = () => this.sit(this.seat ? 0 : 1);
    const { stage } = this;
    fill(
      stage.actions,
      button([icon("back"), "Error"], earlier, { "aria-label": "Previous error", title: "Previous error (↑)" }),
      iconButton("back", "Previous move", back, { class: "wide" }),
      iconButton("on", "Next move", on, { class: "wide" }),
      button(["Error", icon("on")], later, { "aria-label": "Next error", title: "Next error (↓)" }),
      iconButton("turn", "See it from the other side", flip),
    );
    fill(
      stage.side,
      this.caption,
      this.verdict.element,
      h("section", "card course", this.graphTitle, this.chart.element),
    );
    stage.element.classList.add("review");
    stage.element.append(h("aside", "list", this.players, h("section", "card grow", this.sheet)), this.summary);
    const ends = { Home: () => this.go(0), End: () => this.go(this.stops.length - 1) };
    keys(signal, { ArrowLeft: back, ArrowRight: on, ArrowUp: earlier, ArrowDown: later, f: flip, ...ends });
    addEventListener("mirrored", this.drawBoard, { signal });
  }

  get match() {
    return this.review.walkthrough;
  }

  drawBoard = latest(async () => {
    const { game, line } = this.stops[this.at];
    const { xgid, turn } = line ?? this.match.games[game - 1].end;
    await this.stage.view(xgid, { viewer: turn ^ this.seat, arrows: this.arrows });
  });

  /** @param {Arrow[]} arrows */
  #point(arrows) {
    this.arrows = arrows;
    this.drawBoard();
  }

  /** @param {Review} review @param {string} [address] Of the move to show, if not the one on show. */
  update(review, address) {
    const before = this.stops[this.at];
    [this.review, this.stops] = [review, stopsOf(review.walkthrough)];
    this.at = Math.max(
      this.stops.findIndex((stop) => stop.address === (address ?? before.address)),
      0,
    );
    this.plot = matchPlot(this.match, this.stops, this.seat);
    const name = this.match.names[this.seat];
    fill(this.graphTitle, `${this.match.length ? "Match chances" : "Points"} for ${name}. Dots are blunders`);
    this.#drawPlayers();
    this.#drawSheet();
    this.summary.hidden = !fill(this.summary, ratings(this.match)).hasChildNodes();
    // A deeper look or a picked candidate stays as it is while other verdicts come in.
    if (address === undefined && Boolean(before.line?.look) === Boolean(this.stops[this.at].line?.look))
      this.#markPlace(false);
    else this.go(this.at);
  }

  /** @param {Seat} seat */
  sit(seat) {
    this.seat = seat;
    this.update(this.review, this.stops[this.at].address);
  }

  #drawPlayers() {
    const { review, match } = this;
    const players = review.players.map((player, seat) => {
      const faults = this.stops.filter(({ line }) => line?.seat === seat).map(({ line }) => faultOf(line));
      const count = (/** @type {string} */ grade) => counted(faults.filter((each) => each === grade).length, grade);
      const rating = h("span", "pr", h("small", "quiet", "PR "), player.pr?.toFixed(1) ?? "–");
      const content = [
        h("b", "", player.name),
        rating,
        h("small", "quiet", count("blunder")),
        h("small", "quiet", count("error")),
      ];
      return button(content, () => this.sit(seat ? 1 : 0), {
        class: "player",
        "aria-pressed": seat === this.seat,
        "data-key": seat,
      });
    });
    const problem = review.problem ?? (review.status === "waiting" && review.stalled);
    const progress = h("progress", { max: match.total, value: match.judged || null, "aria-label": "Moves reviewed" });
    const { key, name } = review.players[this.seat];
    const claim = async () => {
      await post("/names", { names: [...review.mine, key] });
      this.update({ ...this.review, mine: [...review.mine, key] });
      notice(`Matches of ${name} now count as yours`);
    };
    fill(
      this.players,
      h("p", "small quiet", `${lengthText(match.length)} · ${match.scores.join("–")} · ${review.date}`),
      h("div", "players", players),
      problem ? h("p", "small blunder", `The review stopped: ${problem}`) : review.status === "waiting" && progress,
      !review.players.some((each) => review.mine.includes(each.key)) && button(`I am ${name}`, claim),
    );
  }

  #drawSheet() {
    const { match } = this;
    const places = new Map(this.stops.map((stop, at) => [stop.address, at]));
    /** @param {string} address @param {Child} content @param {string} name */
    const cell = (address, content, name) =>
      button(content, () => this.go(places.get(address) ?? 0), { class: name, tabindex: -1, "data-key": address });
    const games = match.games.map((game, at) => {
      const score = h("span", "quiet", game.scores.join("–"), game.crawford && ", Crawford");
      const moves = scoreSheet(game.moves, (line, content, name) => cell(`${at + 1}/${line.step}`, content, name));
      return [
        h("h3", "", `Game ${at + 1}`, score),
        moves,
        cell(`${at + 1}/end`, resultText(match, game), "move ending"),
      ];
    });
    fill(this.sheet, games);
  }

  /** @param {boolean} scroll */
  #markPlace(scroll) {
    this.sheet.querySelector("[aria-current]")?.removeAttribute("aria-current");
    const cell = this.sheet.querySelector(`[data-key="${this.stops[this.at].address}"]`);
    cell?.setAttribute("aria-current", "step");
    if (scroll && cell instanceof HTMLElement) reveal(this.sheet, cell);
    this.chart.draw({ ...this.plot, cursor: this.at });
  }

  /** @param {number} at */
  go(at) {
    if (!(at in this.stops)) return;
    this.at = at;
    const [{ match, seat }, { game, line, address }] = [this, this.stops[at]];
    const { scores } = match.games[game - 1];
    setAddress(`/review/${this.review.id}/${address}`);
    this.stage.seat([match.names[seat], match.names[1 - seat]], [scores[seat], scores[1 - seat]], match.length);
    this.#markPlace(true);
    this.#drawCaption(this.stops[at]);
    if (line?.look) return this.verdict.show(line.look, line.xgid);
    const waiting = this.review.status === "waiting";
    this.verdict.clear(
      line &&
        (waiting
          ? h("p", "quiet busy", "Being reviewed")
          : h("p", "quiet", "This move is not rated. See the notes below.")),
    );
    this.#point(line?.dice ? [["plain", line.choice]] : []);
  }

  /** @param {Stop} stop */
  #drawCaption({ game, line }) {
    const { match } = this;
    const luck = line?.luck && ` · luck ${match.length ? `${signed(100 * line.luck, 1)}%` : signed(line.luck, 2)}`;
    const study = line && h("a", { class: "button plain", href: `/study/${line.xgid}` }, icon("search"), "Study");
    const move = line && [
      match.names[line.seat],
      line.dice ? ` ${line.dice.join("-")}: ` : ": ",
      h("b", "", choiceText(line.choice)),
    ];
    const last = match.games[game - 1].moves.at(-1)?.number ?? 0;
    const comments = match.comments.filter((each) =>
      each.game === game && each.rows
        ? line
          ? each.rows === line.number
          : each.rows > last
        : this.stops[this.at - 1]?.game !== game && (each.game || 1) === game,
    );
    const words = [
      h("p", "small quiet", `Game ${game}${line ? `, move ${line.number}` : ""}${luck || ""}`),
      h("p", { role: "status" }, move ?? resultText(match, match.games[game - 1])),
    ];
    fill(
      this.caption,
      h("div", "row spread tight", h("div", "", words), study),
      comments.map((each) => h("p", "comment small", each.text)),
    );
  }

  /** @param {number} way */
  #jump(way) {
    for (let at = this.at + way; at in this.stops; at += way) {
      const { line } = this.stops[at];
      if (line?.seat === this.seat && faultOf(line)) return this.go(at);
    }
    const { judged, total, names, summary } = this.match;
    const soFar = summary ? "" : `, with ${percent(judged / (total || 1), 0)} reviewed`;
    notice(`No ${way > 0 ? "later" : "earlier"} error by ${names[this.seat]}${soFar}`);
  }
}

/** @param {Visit} visit */
export async function reviewPage({ parts, signal, show }) {
  const address = `/matches/${encodeURIComponent(parts[0])}`;
  const page = new ReviewPage(await get(address, signal), signal);
  show(page.match.names.join(" against "), page.stage.element);
  page.update(page.review, parts.slice(1).join("/"));
  if (page.review.status === "waiting") await post(`${address}/hurry`, {}, signal);
  while (page.review.status === "waiting") {
    /** @type {Review} */
    const news = await poll(address, 500, signal);
    const moved = news.walkthrough.judged !== page.match.judged || news.stalled !== page.review.stalled;
    if (moved || news.status !== "waiting") page.update(news);
  }
}
