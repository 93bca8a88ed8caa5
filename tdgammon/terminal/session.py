"""A table at the prompt. The person is player 0 and plays X."""

from contextlib import suppress
from dataclasses import dataclass
from typing import NoReturn

from tdgammon.coach.analysis import analyze_match
from tdgammon.coach.reasons import reason
from tdgammon.coach.story import OPPONENT, YOU, ending, offer_text, points_text, story
from tdgammon.coach.verdicts import Verdict
from tdgammon.errors import PlayError, PositionError
from tdgammon.formats.diagram import draw_board
from tdgammon.formats.ids import read_dice, scene_of
from tdgammon.game.match import Step
from tdgammon.game.partial import PartialPlay
from tdgammon.game.position import Dice, Play
from tdgammon.game.state import LOSSES, Action, Kind, Phase, State, roll_text
from tdgammon.table import Need, Table
from tdgammon.terminal.record import Record
from tdgammon.terminal.reviews import paragraph, report_text
from tdgammon.terminal.tables import candidates_table, cube_table, plays_table
from tdgammon.terminal.words import HELP, rules_text
from tdgammon.text import printable, quoted, wants_colour

_SHOWN_MISTAKES = 3
_RESIGNATIONS = {"": 1, "single": 1, "gammon": 2, "backgammon": 3}
_SHORT_FORMS = {"?": "help", "h": "hint", "u": "undo", "q": "quit", "exit": "quit", "d": "double", "r": "roll"}
_SHORT_FORMS |= {"t": "take", "p": "pass", "drop": "pass", "y": "yes", "n": "no", "redouble": "double", "why?": "why"}


class _Quit(Exception):
    """The person has left."""


class _Changed(Exception):
    """An undo or a resignation has made the question in hand out of date."""


def _read(prompt: str) -> str:
    try:
        answer = " ".join(input(prompt).lower().split())
    except EOFError:
        print()
        raise _Quit from None
    if _SHORT_FORMS.get(answer, answer) == "quit":
        raise _Quit
    return _SHORT_FORMS.get(answer, answer)


def _dice_left(partial: PartialPlay) -> str:
    left = partial.dice_left
    return f"the {left[0]}" if len(left) == 1 else f"{len(left)} more {left[0]}s"


@dataclass
class Session:
    """A match, or a money session until it has `games` games."""

    table: Table
    tutor: bool = False
    record: Record | None = None
    games: int = 1

    def __post_init__(self) -> None:
        self.match, self.name = self.table.match, printable(self.table.match.names[OPPONENT])
        self._shown: object = None
        self._partial: PartialPlay | None = None
        self._in_question: Step | None = None  # What `why` explains, if not the last choice.

    @property
    def _is_finished(self) -> bool:
        if self.match.length:
            return self.match.is_over
        return self.table.game.is_over and len(self.match.games) >= self.games

    def run(self) -> None:
        print(f"You (X) against {self.name} (O). Type help for the commands, or rules.")
        try:
            with suppress(_Quit):
                self._play_game()
                while not self._is_finished:
                    self._play_game()
        except KeyboardInterrupt:
            print()
            self._leave()
        else:
            self._leave()
            self._review()

    def _leave(self) -> None:
        self._save()
        if self.match.is_over:
            won = self.match.scores[YOU] >= self.match.length
            print("You win the match." if won else f"{self.name} wins the match.")
        if self.record and self.record.written:
            command = "analyze" if self._is_finished else "play --resume"
            print(f"\nSaved. Next: tdgammon {command} {quoted(self.record.path)}", flush=True)

    def _review(self) -> None:
        if any(action.player == YOU and action.kind != "roll" for game in self.match.games for _, action in game.steps):
            print(f"\nYour play, judged by {self.table.judge.name}:")
            report = analyze_match(self.match, self.table.judge)
            worst = [each for each in report.mistakes if each.verdict.player == YOU][:_SHOWN_MISTAKES]
            print(report_text(report, worst, (YOU,)))

    def _play_game(self) -> None:
        table, match = self.table, self.match
        if table.game.is_over:
            table.next_game()
        is_series = match.length or self.games > 1
        if is_series:
            print(f"\nGame {len(match.games)} of {f'a match to {match.length}' if match.length else self.games}.")
        if table.game.steps:
            self._show_board()
        while not table.game.is_over:
            self._save()
            for step in table.advance():
                self._tell(step)
            with suppress(_Changed):
                self._supply(table.needs)
        self._save()
        print(f"\n{ending(table.state, self.name)}")
        if is_series:
            print(f"Score: you {match.scores[YOU]}, {self.name} {match.scores[OPPONENT]}.")

    def _tell(self, step: Step) -> None:
        self._save()
        if words := story(step, self.name):
            print(words)

    def _save(self) -> None:
        try:
            if self.record:
                self.record.save(self.match)
        except OSError as error:
            if not self.record or self.record.asked_for:
                raise
            print(f"This game cannot be kept in {self.record.path.parent}: {error.strerror}. Try --save FILE.")
            self.record = None

    def _supply(self, need: Need) -> None:
        if need is Need.DICE:
            self._tell(self.table.roll(self._typed_dice()))
        elif need is Need.DECISION:
            self._show_board()
            if self._stands_by(action := self._decision(self.table.state)):
                self.table.act(action)
                self._in_question = None

    def _typed_dice(self) -> Dice:
        state = self.table.state
        opening = state.phase is Phase.OPENING
        whose = "Your die, then theirs" if opening else "Your dice" if state.turn == YOU else f"Dice for {self.name}"
        while True:
            try:
                dice = read_dice(self._ask(f"{whose} (such as 31): "))
                if not opening or dice[0] != dice[1]:
                    return dice
                print("A tie: roll again.")
            except PositionError as error:
                print(f"Sorry, {printable(str(error))}.")

    def _decision(self, state: State) -> Action:
        if state.dice:
            return Action("play", YOU, play=self._typed_play(state, state.dice))
        words: dict[Kind, tuple[str, ...]] = {"roll": ("roll", ""), "take": ("take", "yes"), "drop": ("pass", "no")}
        options = {words.get(kind, (kind,)): kind for kind in state.options}
        prompt = "Roll (Enter) or double? "
        if state.phase is Phase.DOUBLED:
            answers = f"Take, pass or {state.options[2]}" if len(options) > 2 else "Take or pass"
            prompt = f"{offer_text(state, self.name)} {answers}? "
        return Action(options[self._pick(prompt, *options)], YOU)

    def _typed_play(self, state: State, dice: Dice) -> Play:
        try:
            while True:
                partial = self._partial or PartialPlay(state.position, dice)
                prompt = f"Now play {_dice_left(partial)}: " if partial.hops else f"Your move, {roll_text(dice)}: "
                answer = self._ask(prompt)
                if answer in ("double", "roll", ""):
                    print("The dice are rolled. Type a play such as 8/5 6/5, or help.")
                elif play := self._play_on(partial, answer):
                    return play
        finally:
            self._partial = None

    def _play_on(self, partial: PartialPlay, text: str) -> Play | None:
        """The whole play, if the text finishes one. It may also give the whole play again."""
        with suppress(PlayError):
            if partial.hops and (play := partial.typed(text).play):
                return play
        try:
            return partial.position.parse_play(text, partial.dice)
        except PlayError as error:
            with suppress(PlayError):
                if (onward := partial.typed(text)) != partial and not onward.play:
                    self._partial = onward
                    return None
            choices = ", ".join(f"{hop.source}/{hop.target or 'off'}" for hop in partial.next_hops).replace(
                "25/", "bar/"
            )
            print(
                f"Sorry, you can go on with {choices}, or undo." if partial.hops else f"Sorry, {printable(str(error))}."
            )
        return None

    def _stands_by(self, action: Action) -> bool:
        """Whether a decision stands, once the tutor has had its say."""
        verdict = self.table.blunder(action) if self.tutor else None
        if verdict is None:
            return True
        self._in_question = Step(self.table.state, action)
        print(f"Tutor: {verdict.chosen} is a blunder. It loses {verdict.loss:.3f} of a point.")
        return self._pick("Take it back? (yes, no or why) ", ("yes", ""), ("no",)) == ("no",)

    def _pick(self, prompt: str, *options: tuple[str, ...]) -> tuple[str, ...]:
        """The option that the person picks, by any of its words."""
        while True:
            answer = self._ask(prompt)
            for words in options:
                if answer in words:
                    return words
            print(f"Please type {' or '.join(words[0] for words in options)}, or help.")

    def _ask(self, prompt: str) -> str:
        """The next answer that is not one of the commands that work at every prompt."""
        commands = {"hint": self._hint, "why": self._why, "moves": self._list_moves, "undo": self._undo}
        commands |= {"help": lambda: print(HELP), "rules": lambda: print(rules_text(self.match))}
        commands["board"] = lambda: self._show_board(again=True)
        while True:
            answer = _read(prompt)
            if answer.startswith("resign"):
                self._resign(answer.removeprefix("resign").strip())
            elif answer in commands:
                commands[answer]()
            else:
                return answer

    def _show_board(self, again: bool = False) -> None:
        state = self.table.state
        position, situation = state.seen_by(YOU)
        position = self._partial.board if self._partial else position
        if again or self._shown != (position, situation):
            last = next((action for _, action in reversed(self.table.game.steps) if action.play), None)
            last_play = last.play if last and last.play and last.play.result == position else None
            names = "you", self.name
            print(f"\n{draw_board(position, situation, names, last_play=last_play, colour=wants_colour())}\n")
            self._shown = position, situation
        if again:
            print(f"ID: {scene_of(state).id}\n{scene_of(state).xgid}")

    def _hint(self) -> None:
        table, state = self.table, self.table.state
        if table.needs is not Need.DECISION:
            print(f"For {'you' if state.turn == YOU else self.name}, on roll:")
            decision = table.judge.cube_decision(state.position, state.situation, confirm=True)
            print(cube_table(decision, state.situation))
            return
        candidates = table.hint()
        ranked = [each.ranked for each in candidates if each.ranked]
        print(plays_table(ranked) if ranked else candidates_table(candidates))
        if not self._in_question or self._in_question.state != state:
            kind = "play" if ranked else "roll" if candidates[0].choice == "no double" else candidates[0].choice
            self._in_question = Step(state, Action(kind, YOU, play=ranked[0].play if ranked else None))  # type: ignore[arg-type]

    def _why(self) -> None:
        step = self._in_question or self.table.last_choice(YOU)
        if not step and self.table.needs is Need.DECISION:
            self._hint()
            step = self._in_question
        verdict = step and self.table.verdict(step)
        print(paragraph(_explanation(verdict) if verdict else "There is nothing to explain yet."))

    def _list_moves(self) -> None:
        state = self.table.state
        print(
            "\n".join(map(str, state.position.legal_plays(state.dice)))
            if state.dice
            else "The dice are not rolled yet."
        )

    def _undo(self) -> None:
        if self._partial:
            self._changed("Taking back the checkers moved so far.")
        if step := self.table.undo(YOU):
            self._changed(f"Taking back {step.action.play or step.action.kind}.")
        print("There is nothing to take back in this game.")

    def _changed(self, words: str) -> NoReturn:
        print(words)
        self._in_question = None
        raise _Changed

    def _resign(self, size: str) -> None:
        if size not in _RESIGNATIONS:
            print("Type resign, resign gammon or resign backgammon.")
            return
        loss, least = _RESIGNATIONS[size], self.table.least_resignation(YOU)
        if loss < least:
            print(f"{self.name} expects more, and declines. Play on, or type resign {LOSSES[least]}.")
        elif _read(f"Resign, and lose {points_text(self.table.state.worth(loss))}? (yes or no) ") == "yes":
            self.table.act(Action("resign", YOU, points=loss))
            self._changed("You resign.")
        else:
            print("The game goes on.")


def _explanation(verdict: Verdict) -> str:
    if verdict.is_mistake:
        return f"Beside {verdict.best}, {verdict.chosen} loses {verdict.loss:.3f}. It {reason(verdict)}."
    others = [each for each in verdict.candidates if each is not verdict.made]
    if not others or not verdict.loss_of(others[0]) or verdict.topic == "resignations":
        return f"Nothing is better than {verdict.chosen}."
    runner_up = f"{others[0].choice}, which loses {verdict.loss_of(others[0]):.3f}"
    return f"Best is {verdict.chosen}. Next comes {runner_up}. It {reason(verdict, others[0])}."
