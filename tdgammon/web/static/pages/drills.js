// A person's own blunders, asked again.

import { get, post } from "../base/api.js";
import { button, fill, h, keys } from "../base/dom.js";
import { choiceText, lengthText, relative, whole } from "../base/words.js";
import { Hand } from "../parts/hand.js";
import { Stage } from "../parts/stage.js";
import { Verdict } from "../parts/verdict.js";

/** @param {DrillStatus} status */
function allDone({ first_due }) {
  const text = first_due
    ? `The next drill is due ${relative(first_due)}.`
    : "Each blunder in your reviewed matches becomes a drill.";
  return h(
    "div",
    "empty",
    h("h1", "", "Nothing to practise now"),
    h("p", "", text),
    h("a", { class: "button primary", href: "/play" }, "Play a match"),
  );
}

/** @param {Draft} draft */
function question({ dice, doubles }) {
  if (dice) return `Find the best play of ${dice.join("-")}`;
  return doubles ? `You are ${["", "doubled", "beavered", "raccooned"][doubles]}. What now?` : "Double, or roll on?";
}

/** @param {Visit} visit */
export async function drillsPage({ signal, show }) {
  const [stage, card] = [new Stage(), h("section", { class: "card", role: "status" })];
  const hand = new Hand(stage, askForAnswer, answer);
  const verdict = new Verdict(signal, (arrows) => redraw(arrows));
  /** @type {{drill: NonNullable<DrillStatus["next"]>, draft: Draft, answered: boolean}} */
  let asked;

  /** @param {Arrow[]} [arrows] */
  function redraw(arrows = []) {
    const { drill, draft, answered } = asked;
    return draft.dice && !answered ? hand.redraw() : stage.view(drill.xgid, { viewer: draft.doubles % 2, arrows });
  }

  function askForAnswer() {
    const cube = asked.drill.options.map((choice) => button(choiceText(choice), () => answer(choice)));
    fill(stage.actions, asked.draft.dice ? hand.buttons("Check") : cube);
  }

  async function next() {
    fill(stage.actions);
    /** @type {DrillStatus} */
    const status = await get("/drills", signal);
    const drill = status.next;
    if (!drill) return show("Drills", allDone(status));
    /** @type {Draft} */
    const draft = await post("/boards/read", { text: drill.xgid }, signal);
    asked = { drill, draft, answered: false };
    const scores = draft.length ? [draft.my_score, draft.their_score] : [];
    stage.seat(["You", "Opponent"], draft.doubles % 2 ? scores.reverse() : scores, draft.length);
    verdict.clear();
    const rules = lengthText(draft.length) + (draft.crawford ? ", Crawford game" : "");
    const counts = h("p", "small quiet", `${whole(status.due)} due, ${whole(status.new)} new · ${rules}`);
    const giveUp = button("Show the answer", () => answer(null));
    fill(
      card,
      counts,
      h("h2", "", question(draft)),
      h("p", "quiet", "Any choice close to the best counts."),
      h("div", "row", draft.dice && hand.form, giveUp),
    );
    await (draft.dice ? hand.begin(drill.xgid) : redraw());
    askForAnswer();
    if (!stage.element.isConnected) show("Drills", stage.element);
  }

  /** @param {string | null} choice */
  async function answer(choice) {
    if (asked.answered) return;
    const { drill } = asked;
    asked.answered = true;
    /** @type {{look: Look, passed: boolean, due: number}} */
    const result = await post("/drills", { xgid: drill.xgid, choice }, signal).catch((error) => {
      asked.answered = false;
      throw error;
    });
    hand.end();
    const source = h("a", { href: `/review/${drill.match}/${drill.game}/${drill.step}` }, "the match");
    fill(
      card,
      h("h2", result.passed ? "best" : "", result.passed ? "Right" : choice === null ? "The answer" : "Not this time"),
      h(
        "p",
        "quiet",
        "In ",
        source,
        " you chose ",
        h("b", "", choiceText(drill.played)),
        `, which lost ${drill.loss.toFixed(3)}. This comes back ${relative(result.due)}.`,
      ),
    );
    verdict.show(result.look, drill.xgid);
    fill(
      stage.actions,
      h("a", { class: "button", href: `/study/${drill.xgid}` }, "Study"),
      button("Next", next, { class: "primary" }),
    );
  }

  const onward = () =>
    !asked?.answered
      ? hand.confirm()
      : stage.actions.querySelector("button.primary")?.dispatchEvent(new Event("click"));
  keys(signal, { ...hand.keys, " ": onward, Enter: onward });
  addEventListener("mirrored", () => asked && redraw(), { signal });
  fill(stage.side, card, verdict.element);
  await next();
}
