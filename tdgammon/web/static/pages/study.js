// Any position: pasted or set up, judged, tried on the board, copied or played on from.

import { latest, post, sleep } from "../base/api.js";
import { button, fill, h, icon, keys } from "../base/dom.js";
import { prefs } from "../base/prefs.js";
import { setAddress } from "../base/router.js";
import { capital } from "../base/words.js";
import { Editor } from "../parts/editor.js";
import { Hand } from "../parts/hand.js";
import { shareButtons } from "../parts/share.js";
import { Stage } from "../parts/stage.js";
import { Verdict } from "../parts/verdict.js";

const OPENING = "XGID=-b----E-C---eE---c-e----B-:0:0:1:31:0:0:0:0:10";
const SETTLING = 150;

/** @param {string} text @returns {Promise<Draft>} */
const read = (text) => post("/boards/read", { text });

class StudyPage {
  stage = new Stage();
  hand = new Hand(
    this.stage,
    () => this.#handMoved(),
    () => null,
  );
  form = h("section", "card");
  tools = h("section", "card");
  share = h("div", "row tools share");
  editing = false;
  /** @type {string | null} */
  xgid = null;
  /** @type {string | null} The play that the person made on the board. */
  tried = null;

  /** @param {Draft} draft @param {AbortSignal} signal */
  constructor(draft, signal) {
    this.signal = signal;
    this.editor = new Editor(draft, this.refresh);
    this.verdict = new Verdict(signal, (arrows, picked) => this.hand.point(arrows, picked));
    const paste = h("input", {
      placeholder: "Paste an XGID or a gnubg ID",
      "aria-label": "Position ID",
      autocomplete: "off",
    });
    /** @param {Event} event @param {string | undefined} text */
    const load = async (event, text) => {
      event.preventDefault();
      if (!text?.trim()) return;
      await this.editor.set(await read(text));
      paste.value = "";
    };
    const onsubmit = (/** @type {Event} */ event) => load(event, paste.value);
    /** @param {ClipboardEvent} event */
    const onpaste = (event) => {
      const elsewhere = event.target instanceof HTMLInputElement && event.target !== paste;
      if (!elsewhere) load(event, event.clipboardData?.getData("text"));
    };
    addEventListener("paste", onpaste, { signal });
    addEventListener("mirrored", this.refresh, { signal });
    keys(signal, this.hand.keys);
    const { stage } = this;
    stage.element.classList.add("study");
    stage.element.append(h("aside", "list", h("form", { class: "card", onsubmit }, paste, this.share), this.form));
    fill(stage.side, this.tools, this.verdict.element);
  }

  refresh = latest(async () => {
    const { stage, editor, hand } = this;
    const { draft } = editor;
    /** @type {SetUp} */
    const shown = await post("/boards/set-up", { ...draft, mirrored: prefs.mirrored }, this.signal);
    const changed = shown.xgid !== this.xgid;
    [this.xgid, this.tried] = [shown.xgid, null];
    hand.end();
    stage.show(shown);
    const roles = draft.doubles ? ["Light has doubled", "Dark to answer"] : ["Light on roll", "Dark"];
    stage.seat(roles, draft.length ? [draft.my_score, draft.their_score] : [], draft.length);
    fill(this.form, editor.situation());
    fill(this.share, shown.xgid && shown.id && shareButtons(shown.xgid, shown.id, draft));
    fill(
      this.tools,
      editor.tools(() => read(OPENING)),
    ).hidden = !this.editing;
    this.#drawActions();
    if (this.editing) {
      stage.board.input = editor.input;
      stage.board.offer(editor.labels());
    }
    if (!shown.xgid) return this.verdict.clear(h("p", "", `${capital(shown.problem ?? "")}.`));
    setAddress(`/study/${shown.xgid}`);
    if (draft.dice && !this.editing) await hand.begin(shown.xgid);
    if (changed) this.verdict.clear(h("p", "quiet busy", "Thinking"));
    this.judge();
  });

  /** A quick verdict comes first, and the full one follows unless the position has changed again. */
  judge = latest(async () => {
    const { xgid, tried } = this;
    const stands = () => xgid && xgid === this.xgid && tried === this.tried;
    for (const quick of [true, false]) {
      if (!quick) await sleep(SETTLING, this.signal);
      if (!stands()) return;
      const look = await post("/looks", { xgid, choice: tried, quick }, this.signal);
      if (stands()) this.verdict.show(look, quick ? undefined : (xgid ?? undefined));
    }
  });

  #handMoved() {
    this.#drawActions();
    if (!this.hand.play || this.hand.play === this.tried) return;
    this.tried = this.hand.play;
    this.judge();
  }

  #drawActions() {
    const edit = () => {
      this.editing = !this.editing;
      this.refresh();
    };
    const playOn =
      this.xgid && h("a", { class: "button", href: `/play?${new URLSearchParams({ from: this.xgid })}` }, "Play on");
    fill(
      this.stage.actions,
      this.hand.started
        ? this.hand.buttons("")
        : button(this.editing ? "Done" : [icon("edit"), "Set up"], edit, {
            class: this.editing ? "primary" : "",
            "data-key": "edit",
          }),
      button([icon("turn"), "Swap sides"], () => this.editor.swapSides()),
      playOn,
    );
  }
}

/** @param {Visit} visit */
export async function studyPage({ parts, signal, show }) {
  // An ID of GNU Backgammon's may hold slashes, even two together.
  const pasted = parts.length ? location.pathname.slice("/study/".length) : OPENING;
  const page = new StudyPage(await read(pasted), signal);
  await page.refresh();
  show("Study", page.stage.element);
}
