"""A person against an agent, at the prompt. The person is player 0 and plays X."""

import secrets
import shlex
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from tdgammon.agents import Agent, NetworkAgent, as_judge
from tdgammon.agents.network import CubeAnalysis
from tdgammon.coach.analysis import BLUNDER, DEFAULT_JUDGE, analyze_match, judge_cube, judge_play
from tdgammon.errors import PlayError, PositionError, check_whole
from tdgammon.game.diagram import draw_board
from tdgammon.game.dice import MAX_SEED, new_stream, roll
from tdgammon.game.ids import Scene, read_dice
from tdgammon.game.match import Action, Game, Match
from tdgammon.game.position import Dice, Play
from tdgammon.terminal.record import Record
from tdgammon.terminal.tables import cube_table, plays_table, report_text
from tdgammon.text import printable, wants_colour

YOU, OPPONENT = 0, 1
LOSSES = ("single", "gammon", "backgammon")
HELP = """\
You are X, and move from 24 down to 1.
Brackets show your opponent's last move.
  8/5 6/5    move two checkers (or 8 5 6 5)
  bar/22     enter from the bar
  6/off      bear off
  13/10(2)   the same move twice
  hint       the best plays, or cube action
  moves      every legal play
  board      show the board again, with its ID
  undo       take back your last decision
  resign     or: resign gammon, resign backgammon
  double     before you roll, with the cube
  quit       leave"""

_SHORT_FORMS = {"?": "help", "h": "hint", "u": "undo", "q": "quit", "exit": "quit", "d": "double", "r": "roll"}
_SHORT_FORMS |= {"t": "take", "p": "pass", "drop": "pass", "y": "yes", "n": "no", "redouble": "double"}


class _Quit(Exception):
    """The person has left."""


class _Changed(Exception):
    """An undo or a resignation has made the question in hand out of date."""


def _read(prompt: str) -> str:
    try:
        answer = " ".join(input(prompt).lower().split())
    except (EOFError, KeyboardInterrupt):
        print()
        raise _Quit from None
    if _SHORT_FORMS.get(answer, answer) == "quit":
        raise _Quit
    return _SHORT_FORMS.get(answer, answer)


def _roll_text(dice: Dice) -> str:
    return f"{max(dice)}-{min(dice)}"


@dataclass
class Session:
    """A match, or one money game. It carries on from wherever `match` stands."""

    match: Match
    opponent: Agent
    seed: int | None = None
    manual_dice: bool = False
    tutor: bool = False
    record: Record | None = None

    def __post_init__(self) -> None:
        self._seed = secrets.randbelow(MAX_SEED) if self.seed is None else check_whole("seed", self.seed, 0, MAX_SEED)
        self.opponent.seed(self._seed)
        self.name = printable(self.match.names[OPPONENT])
        self._shown: object = None

    @cached_property
    def judge(self) -> NetworkAgent:
        return as_judge(DEFAULT_JUDGE)

    @property
    def game(self) -> Game:
        return self.match.games[-1]

    def run(self) -> None:
        print(f"You (X) against {self.name} (O). Type help for the commands.")
        with suppress(_Quit, KeyboardInterrupt):
            self._play_game()
            while self.match.length and not self.match.is_over:
                self._play_game()
        if self.match.is_over:
            print(
                "You win the match." if self.match.scores[YOU] >= self.match.length else f"{self.name} wins the match."
            )
        if any(action.player == YOU for game in self.match.games for action in game.actions):
            print(f"\nYour play, judged by {DEFAULT_JUDGE}:")
            print(report_text(analyze_match(self.match, self.judge), worst=3, only=YOU))
        if self.record and self.record.written:
            path = shlex.quote(str(self.record.path))
            finished = self.match.is_over or (not self.match.length and self.game.winner is not None)
            print(f"\nSaved. Next: tdgammon {'analyze' if finished else 'play --resume'} {path}")

    def _play_game(self) -> None:
        if not self.match.games or self.game.winner is not None:
            self.match.new_game()
        game = self.game
        if self.match.length:
            print(f"\nGame {len(self.match.games)} of a match to {self.match.length}.")
        while game.winner is None:
            with suppress(_Changed):
                self._step()
            self._save()
        points = f"{game.points} point{'s' * (game.points > 1)}"
        how = f" with a {LOSSES[-game.position.points - 1]}" if game.position.points < -1 else ""
        print(f"\n{'You win' if game.winner == YOU else f'{self.name} wins'} {points}{how}.")
        if self.match.length:
            print(f"Score: you {self.match.scores[YOU]}, {self.name} {self.match.scores[OPPONENT]}.")

    def _save(self) -> None:
        if self.record:
            self.record.save(self.match)

    def _step(self) -> None:
        game = self.game
        if game.doubled:
            self._answer_double()
        elif game.rolled:
            self._move(game.rolled)
        elif game.may_double and game.situation.cube_is_live and self._doubles():
            game.double(game.turn)
        else:
            game.rolled = self._roll()

    def _roll(self) -> Dice:
        game, opening = self.game, not self.game.actions
        if self.manual_dice:
            dice = self._typed_dice(opening)
        else:
            # Each turn has its own stream, so taking a move back does not change the dice to come.
            turn = sum(action.kind == "play" for action in game.actions)
            dice = roll(new_stream(self._seed, len(self.match.games) << 32 | turn), opening)
        if opening:
            game.turn = YOU if dice[0] > dice[1] else OPPONENT
            print(f"You roll {dice[0]} and {self.name} rolls {dice[1]}.")
        return dice

    def _typed_dice(self, opening: bool) -> Dice:
        whose = (
            "Your die, then theirs" if opening else "Your dice" if self.game.turn == YOU else f"Dice for {self.name}"
        )
        while True:
            try:
                dice = read_dice(self._ask(f"{whose} (such as 31): "))
                if not opening or dice[0] != dice[1]:
                    return dice
                print("A tie: roll again.")
            except PositionError as error:
                print(f"Sorry, {error}.")

    def _doubles(self) -> bool:
        game = self.game
        if game.turn == OPPONENT:
            return self.opponent.cube_decision(game.position, game.situation).double
        self._show_board()
        while True:
            double = self._pick("Roll (Enter) or double? ", ("roll", ""), ("double",)) == "double"
            if self._stands_by(Action("double" if double else "play", YOU, game.position, game.situation)):
                return double

    def _answer_double(self) -> None:
        game, cube = self.game, 2 * self.game.situation.cube
        if game.turn == YOU:
            take = self.opponent.cube_decision(game.position, game.situation).take
            print(f"You double to {cube}. {self.name} {'takes' if take else 'passes'}.")
            game.answer(OPPONENT, take)
            return
        self._show_board()
        take = self._pick(f"{self.name} doubles to {cube}. Take or pass? ", ("take", "yes"), ("pass", "no")) == "take"
        if self._stands_by(Action("take" if take else "drop", YOU, game.position, game.situation)):
            game.answer(YOU, take)

    def _move(self, dice: Dice) -> None:
        game = self.game
        if game.turn == OPPONENT:
            play = self.opponent.choose(game.position, dice, game.situation)
            print(f"{self.name} rolls {_roll_text(dice)}: {play}")
        elif len(plays := game.position.legal_plays(dice)) == 1:
            play = plays[0]
            print(f"You roll {_roll_text(dice)}: {play}{' (forced)' * bool(play.hops)}")
        else:
            play = self._typed_play(dice)
            if not self._stands_by(Action("play", YOU, game.position, game.situation, dice, play)):
                return
        game.play(game.turn, dice, play)

    def _typed_play(self, dice: Dice) -> Play:
        self._show_board()
        while True:
            answer = self._ask(f"Your move, {_roll_text(dice)}: ")
            if answer in ("double", "roll", ""):
                print("The dice are rolled. Type a play such as 8/5 6/5, or help.")
                continue
            try:
                return self.game.position.parse_play(answer, dice)
            except PlayError as error:
                print(f"Sorry, {printable(str(error))}.")

    def _stands_by(self, action: Action) -> bool:
        """Whether a decision stands, once the tutor has had its say."""
        if not self.tutor:
            return True
        verdict = (judge_play if action.play else judge_cube)(self.judge, action)
        if verdict is None or verdict.loss < BLUNDER:
            return True
        print(f"Tutor: {verdict.chosen} is a blunder. It loses {verdict.loss:.3f} of a point.")
        return self._pick("Take it back? (yes or no) ", ("yes", ""), ("no",)) == "no"

    def _pick(self, prompt: str, *options: tuple[str, ...]) -> str:
        """The first word of the option that the person picks, by any of its words."""
        while True:
            answer = self._ask(prompt)
            for words in options:
                if answer in words:
                    return words[0]
            print(f"Please type {' or '.join(words[0] for words in options)}, or help.")

    def _ask(self, prompt: str) -> str:
        """The next answer that is not one of the commands that work at every prompt."""
        commands = {"help": lambda: print(HELP), "hint": self._hint, "moves": self._list_moves, "undo": self._undo}
        commands["board"] = lambda: self._show_board(again=True)
        while True:
            answer = _read(prompt)
            if answer.startswith("resign"):
                self._resign(answer.removeprefix("resign").strip() or LOSSES[0])
            elif answer in commands:
                commands[answer]()
            else:
                return answer

    def _show_board(self, again: bool = False) -> None:
        game = self.game
        position, situation = game.position if game.turn == YOU else game.position.turned(), game.situations[YOU]
        if again or self._shown != (position, situation):
            last = next((action for action in reversed(game.actions) if action.play), None)
            last_play = last.play if last and last.player == OPPONENT else None
            print(
                f"\n{draw_board(position, situation, ('you', self.name), last_play=last_play, colour=wants_colour())}\n"
            )
            self._shown = position, situation
        if again:
            print(f"ID: {Scene(game.position, game.situation, game.rolled).id}")

    def _cube_advice(self) -> CubeAnalysis:
        return self.judge.cube_decision(self.game.position, self.game.situation)

    def _hint(self) -> None:
        game = self.game
        if game.rolled:
            print(plays_table(self.judge.rank(game.position, game.rolled, game.situation, finalists=3)[:5]))
        else:
            print(f"For {'you' if game.turn == YOU else self.name}, on roll:")
            print(cube_table(self._cube_advice(), game.situation))

    def _list_moves(self) -> None:
        rolled = self.game.rolled
        print("\n".join(map(str, self.game.position.legal_plays(rolled))) if rolled else "The dice are not rolled yet.")

    def _undo(self) -> None:
        for index, action in reversed(list(enumerate(self.game.actions))):
            if action.player == YOU and not (action.dice and len(action.position.legal_plays(action.dice)) == 1):
                print(f"Taking back {action.play or action.kind}.")
                self.game.take_back(index)
                raise _Changed
        print("There is nothing to take back in this game.")

    def _resign(self, loss: str) -> None:
        if loss not in LOSSES:
            print("Type resign, resign gammon or resign backgammon.")
            return
        game, situation = self.game, self.game.situations[YOU]
        chances = self._cube_advice().probabilities
        on_roll = (
            2 * chances.win - 1 + chances.gammon + chances.backgammon - chances.lose_gammon - chances.lose_backgammon
        )
        expected = -on_roll if game.turn == YOU else on_roll
        # An offer is enough if playing on would win no more, or if it ends the match.
        enough = next(
            kind
            for kind in (1, 2, 3)
            if kind >= expected - 0.01
            or not situation.gammons_count
            or 0 < situation.length <= situation.their_score + kind * situation.cube
        )
        if LOSSES.index(loss) + 1 < enough:
            print(f"{self.name} expects more, and declines. Play on, or type resign {LOSSES[enough - 1]}.")
            return
        game.resign(YOU, LOSSES.index(loss) + 1)
        raise _Changed
