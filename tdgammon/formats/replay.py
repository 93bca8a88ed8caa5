"""From a transcript to a checked match. Whatever breaks the rules gets a note, and the game carries on past it."""

from contextlib import suppress
from dataclasses import replace
from operator import sub

from tdgammon.errors import MatchFileError, PlayError, TDGammonError
from tdgammon.formats.transcript import UNLIMITED_CUBE, Entry, GameRecord, Result, Transcript
from tdgammon.game.match import Game, Match, Note
from tdgammon.game.notation import read_routes
from tdgammon.game.partial import shifted
from tdgammon.game.position import Dice, Play, Position
from tdgammon.game.situation import MAX_CUBE, Owner, Situation
from tdgammon.game.state import LOSSES, Action, Kind, Phase, roll_text

_ANSWERS = ("take", "drop", "beaver")


def _likelier_view(board: Position, before: Position) -> Position:
    """A board from whichever side makes it most like the one before it."""
    return min(board, board.turned(), key=lambda view: sum(map(abs, map(sub, view.board, before.board, strict=True))))


class _GameReplay:
    def __init__(self, match: Match, game: Game, record: GameRecord) -> None:
        self.match, self.game, self.record, self.line = match, game, record, record.line
        self.board_is_lost = False  # From then on, only the cube and the result are followed.
        self.sound_from = 0  # The steps before this one include something odd.

    def note(self, text: str) -> None:
        self.match.notes.append(Note(self.record.number, self.line, text))
        self.sound_from = len(self.game.steps)

    def run(self, following_scores: tuple[int, int] | None) -> None:
        for entry in self.record.entries:
            self.line = entry.line
            if entry.kind == "odd":
                self.note(entry.text)
            elif self.game.is_over:
                # Some writers close a game with a roll that nobody made.
                if entry.text or entry.board:
                    self.note("what follows the end of the game is left out")
                    break
            elif entry.kind in _ANSWERS:
                self._answer(entry)
            elif not (self.board_is_lost and entry.kind in ("move", "roll")):
                self._settle_double()
                self._turn(entry)
        state, result = self.game.state, self.record.result
        # Points that the taken cube cannot give show a resignation in place of an answer.
        if (
            state.redoubles
            and not self.game.is_over
            and result
            and not (result.points or 0) % (2 * state.situation.cube)
        ):
            self._settle_double()
        self._finish(self.record.result or Result(None, None, self.line), following_scores)

    def _name(self, player: int) -> str:
        return self.match.names[player]

    def _set_up(self, player: int, position: Position | None = None, situation: Situation | None = None) -> None:
        position = position or self.game.state.seen_by(player)[0]
        if self.game.steps and self.game.steps[-1].action.kind == "set up":
            situation = situation or self.game.state.situations[player]
            self.game.pop()
        self.game.apply(Action("set up", player, position=position, situation=situation))

    def _settle_double(self) -> None:
        """Play goes on, so a pending double was taken. Files leave out the take of a beaver."""
        state = self.game.state
        if state.phase is Phase.DOUBLED:
            self.game.apply(Action("take", state.actor, doubtful=self.board_is_lost or not state.redoubles))
            if not state.redoubles:
                self.note("the double has no answer, so it counts as taken, and the take is not rated")

    def _turn(self, entry: Entry) -> None:
        state = self.game.state
        player = state.turn ^ (state.phase is Phase.PLAY) if entry.player is None else entry.player
        if entry.kind == "cube":
            self._set_cube(entry.value, entry.player)
        elif entry.kind == "board":
            assert entry.board
            self._set_board(state.turn if entry.player is None else player, entry.board)
        else:
            self._give_turn(player, entry)
            if entry.kind == "double":
                self._double(player)
            elif entry.kind == "roll":
                self.game.apply(Action("roll", player, entry.dice))
            else:
                self._move(player, entry)

    def _set_board(self, player: int, board: Position) -> None:
        if board.is_over:
            self._lose_board("a finished game is set up")
            return
        if any(action.play for _, action in self.game.steps):
            self.note("the board is set up anew, and any play that led to it is not rated")
        self._set_up(player, board.turned() if player else board)

    def _set_cube(self, value: int, owner: int | None) -> None:
        state = self.game.state
        holder = Owner.CENTRE if owner is None else Owner.ME if owner == state.turn else Owner.THEM
        if self.match.cube and (value, holder) != (state.situation.cube, state.situation.owner):
            self._set_up(state.turn, situation=replace(state.situation, cube=value, owner=holder))

    def _give_turn(self, player: int, entry: Entry) -> None:
        state = self.game.state
        if state.phase is Phase.ROLL and player == state.turn:
            return
        if state.phase is Phase.OPENING:
            if not entry.dice or entry.dice[0] == entry.dice[1]:
                self._set_up(player)
        elif state.phase is Phase.PLAY and player == state.turn:
            self.game.pop()  # The dice were set, and then played or set again.
            self._give_turn(player, entry)
        else:
            expected = self.board_is_lost or self.game.steps[-1].action.kind == "set up"
            self._set_up(player)
            if state.dice:
                self.note(f"{self._name(state.turn)}'s {roll_text(state.dice)} has no play, so the checkers stay put")
            elif not expected:
                self.note(f"a turn of {self._name(state.turn)}'s is missing, so the checkers stay put")

    def _double(self, player: int) -> None:
        try:
            self.game.apply(Action("double", player, doubtful=self.board_is_lost))
        except PlayError as error:
            self.note(f"{self._name(player)}'s double is not rated: {error}")
            free = replace(self.game.state.situation, owner=Owner.CENTRE, crawford=False)
            if free.may_double:
                self._set_up(player, situation=free)
                self.game.apply(Action("double", player, doubtful=True))

    def _answer(self, entry: Entry) -> None:
        state = self.game.state
        kind: Kind = "raccoon" if entry.kind == "beaver" and state.redoubles else entry.kind  # type: ignore[assignment]
        if state.phase is not Phase.DOUBLED:
            self.note(f"a {entry.kind} is left out, since nobody has doubled")
        elif kind in state.options:
            self.game.apply(Action(kind, state.actor, doubtful=self.game.steps[-1].action.doubtful))
        else:
            self.game.apply(Action("take", state.actor, doubtful=True))
            self.note(f"the rules allow no {kind} here, so it counts as a take")

    def _move(self, player: int, entry: Entry) -> None:
        game = self.game
        if entry.board and entry.either_way:
            entry = entry._replace(board=_likelier_view(entry.board, game.state.seen_by(0)[0]))
        if not entry.dice:
            self._illegal(player, entry, "the dice cannot be read")
            return
        position = game.apply(Action("roll", player, entry.dice)).state.position
        try:
            play = self._play_of(position, player, entry, entry.dice)
        except PlayError as error:
            self._illegal(player, entry, str(error))
        else:
            if play:
                game.apply(Action("play", player, None, play))

    @staticmethod
    def _play_of(position: Position, player: int, entry: Entry, dice: Dice) -> Play | None:
        """None where no play is given though one could be made, as before a resignation."""
        if entry.text and not entry.board:
            return position.parse_play(entry.text, dice)
        plays = position.legal_plays(dice)
        result = position.turned() if not entry.board else entry.board if player else entry.board.turned()
        play = next((play for play in plays if play.result == result), None)
        if not play and result != position.turned():
            raise PlayError("no legal play leaves that board")
        return play

    def _illegal(self, player: int, entry: Entry, reason: str) -> None:
        state, result = self.game.state, None
        if entry.board:
            result = entry.board if player else entry.board.turned()
        else:
            with suppress(TDGammonError):
                result = shifted(state.position, read_routes(entry.text)).turned()
        roll = roll_text(entry.dice) if entry.dice else "move"
        what = f"{self._name(player)}'s {roll}{f' ({entry.text:.60})' * bool(entry.text)} is not rated: {reason}"
        if result is None:
            self._lose_board(what)
        elif result.is_over:
            self.game.apply(Action("award", player, points=state.worth(-result.points)))
            self.note(what)
        else:
            self._set_up(1 - player, result)
            self.note(what)

    def _lose_board(self, why: str) -> None:
        self._set_up(1 - self.game.state.turn)
        self.note(f"{why}. The board is then unknown, so the rest of the game is not rated")
        self.board_is_lost = True

    def _finish(self, result: Result, following_scores: tuple[int, int] | None) -> None:
        game, (winner, points, self.line) = self.game, result
        if following_scores:
            gains = [new - old for new, old in zip(following_scores, game.scores, strict=True)]
            # Games may have been left out, so the next score counts only if it fits this game.
            gain = max(gains)
            if min(gains) == 0 < gain and (gain == points if points else gain <= game.state.worth(len(LOSSES))):
                winner, points = gains.index(gain), gain
        if game.is_over:
            self._compare(points)
        elif winner is not None:
            self._resign(winner, self._loss(winner, points))
        elif self.record.result:
            raise MatchFileError("cannot tell who resigned, because the file has lost the spaces of its two columns")

    def _needs(self, player: int) -> float:
        return self.match.length - self.game.scores[player] if self.match.length else float("inf")

    def _compare(self, points: int | None) -> None:
        winner, won = self.game.state.winner or 0, self.game.state.points
        if points and min(points, self._needs(winner)) != min(won, self._needs(winner)):
            self.note(f"the file gives {points} for a game that the board and the cube make worth {won}")

    def _loss(self, winner: int, points: int | None) -> int:
        """How many times the cube was resigned. A match's last game may show the points needed, or its length."""
        cube, needs = self.game.state.situation.cube, self._needs(winner)
        points = points or cube
        if points % cube == 0 and points // cube in LOSSES:
            return points // cube
        loss = min(int(-(-min(points, needs) // cube)), len(LOSSES))
        if min(points, loss * cube) < needs:
            self.note(f"no resignation gives {points} with the cube at {cube}, so it counts as {loss * cube}")
        return loss

    def _resign(self, winner: int, loss: int) -> None:
        game = self.game
        # A record that has just gone wrong says nothing of why it stops.
        if self.board_is_lost or self.sound_from == len(game.steps):
            game.apply(Action("award", winner, points=game.state.worth(loss)))
        else:
            game.apply(Action("resign", 1 - winner, points=loss))
            game.apply(Action("accept", winner))


def _cube_limit(transcript: Transcript) -> int:
    """The stated limit, unless the games go past it."""
    highest = 1
    for record in transcript.games:
        cube = 1
        for entry in record.entries:
            cube = entry.value if entry.kind == "cube" else cube * 2 if entry.kind in ("double", "beaver") else cube
            highest = max(highest, cube)
    limit = transcript.cube_limit
    return limit if highest <= limit < UNLIMITED_CUBE and limit.bit_count() == 1 else MAX_CUBE


def _scores(match: Match, record: GameRecord) -> tuple[int, int] | None:
    """Where a game starts, or None if the match is over by then."""
    stated, running = record.scores, match.scores
    if stated and min(stated) >= 0 and not 0 < match.length <= max(stated):
        if match.games and match.games[-1].is_over and stated != running:
            text = "the score is given as {}-{}, though the last game left it at {}-{}".format(*stated, *running)
            match.notes.append(Note(record.number, record.line, text))
        return stated
    if match.is_over:
        if record.entries:
            match.notes.append(Note(record.number, record.line, "the match is over, so this game is left out"))
        return None
    if stated:
        text = "a score of {}-{} cannot happen, so it is taken as {}-{}".format(*stated, *running)
        match.notes.append(Note(record.number, record.line, text))
    return running


def _replay(transcript: Transcript, jacoby: bool, beavers: bool, limit: int) -> Match:
    match = Match(transcript.names, transcript.length, limit > 1, jacoby, transcript.crawford_rule, beavers=beavers)
    match.cube_limit = limit if match.cube else MAX_CUBE
    match.tags, match.comments = transcript.tags, transcript.comments
    for record, following in zip(transcript.games, [*transcript.games[1:], None], strict=True):
        if scores := _scores(match, record):
            # Files do not mark the Crawford game, and one may begin after it. A double shows that this is not it.
            doubled = any(entry.kind == "double" for entry in record.entries)
            replay = _GameReplay(match, match.new_game(scores, False if doubled else record.crawford), record)
            try:
                replay.run(following.scores if following else None)
            except TDGammonError as error:
                raise MatchFileError(Note(record.number, replay.line, str(error))) from None
    return match


def _jacoby_by_results(transcript: Transcript, match: Match) -> bool | None:
    """A gammon with the cube still centred shows the rule, by what it scored."""
    for game, record in zip(match.games, transcript.games, strict=False):
        end, scored = game.state, record.result and record.result.points
        if scored and end.situation.owner is Owner.CENTRE and (scored > end.situation.cube or end.position.points < -1):
            return scored <= end.situation.cube
    return None


def replay(transcript: Transcript, jacoby: bool | None = None, beavers: bool | None = None) -> Match:
    """The match. `jacoby` and `beavers` overrule what the file says or suggests of a money session."""
    limit = _cube_limit(transcript)
    if transcript.length or limit == 1:
        return _replay(transcript, False, False, limit)

    def rule(name: str, asked: bool | None, stated: bool | None, shown: bool | None = None) -> tuple[bool, str]:
        clues = [(asked, "as asked"), (stated, "as the file says"), (shown, "as its games show")]
        clues += [(transcript.habits.get(name), "as GNU Backgammon assumes"), (False, "as the file does not say")]
        return next((value, basis) for value, basis in clues if value is not None)

    beavered = any(entry.kind == "beaver" for record in transcript.games for entry in record.entries)
    clues = (None, None, True) if beavered else (beavers, transcript.beavers)
    beavers, beavers_from = rule("beavers", *clues)
    match = _replay(transcript, rule("jacoby", jacoby, transcript.jacoby)[0], beavers, limit)
    jacoby, jacoby_from = rule("jacoby", jacoby, transcript.jacoby, _jacoby_by_results(transcript, match))
    match = match if jacoby == match.jacoby else _replay(transcript, jacoby, beavers, limit)
    match.rules_from = {"jacoby": jacoby_from, "beavers": beavers_from}
    return match
