"""GNU Backgammon's own `.sgf` files. White is player 0. Unlike `.mat`, they carry the rules."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from string import ascii_lowercase

from tdgammon.errors import MatchFileError
from tdgammon.formats.transcript import OUR_SITE, Entry, GameRecord, Result, Transcript
from tdgammon.game.board import BAR, OFF
from tdgammon.game.match import Comment, Game, Match, Step
from tdgammon.game.position import Position, check_dice
from tdgammon.game.situation import MAX_CUBE, Owner
from tdgammon.game.state import State

# Python warns of a backslash in one of its docstrings, wherever the installer left it uncompiled.
with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
    from sgfmill import sgf_grammar

Node = dict[str, list[str]]

_BACKGAMMON = "6"
_COLOURS = ("W", "B")
# Each player's letter for off, for the points from 1 to 24, and for the bar.
_LETTERS = (f"z{ascii_lowercase[:24]}y", f"z{ascii_lowercase[23::-1]}y")
_MOVE = re.compile(r"([1-6])([1-6])((?:[a-z]{2})*)")
_OUR_TAGS = "TG"
_READ = {*"GM AP MI PW PB DT RU RE W B PL DI AE AW AB CV CP C GC".split(), _OUR_TAGS}  # noqa: SIM905


def _games(text: str) -> Iterator[list[Node]]:
    try:
        trees = sgf_grammar.parse_sgf_collection(text.encode())
    except ValueError as error:
        raise MatchFileError(f"the .sgf file is damaged or cut short ({error})") from None
    for tree in trees:
        yield [
            {name: [sgf_grammar.text_value(each).decode() for each in node[name]] for name in _READ & node.keys()}
            for node in sgf_grammar.main_sequence_iter(tree)
        ]


def _first(node: Node, name: str, default: str = "") -> str:
    return node.get(name, [default])[0].strip()


def _pairs(node: Node, name: str) -> dict[str, str]:
    return dict(value.partition(":")[::2] for value in node.get(name, []))


def _number(text: str) -> int:
    if not re.fullmatch(r"\s*[0-9]{1,6}\s*", text):
        raise MatchFileError(f"{text!r:.20} stands where the .sgf file needs a number")
    return int(text)


def _action(player: int, value: str, doubled: bool) -> Entry:
    if value in ("double", "take", "drop"):
        return Entry("beaver" if doubled and value == "double" else value, player)  # type: ignore[arg-type]
    if not (found := _MOVE.fullmatch(value)):
        return Entry("move", player, text=value or "?")
    places = [str(_LETTERS[player].index(letter)) for letter in found[3]]
    hops = " ".join(map("/".join, zip(places[::2], places[1::2], strict=True)))
    return Entry("move", player, dice=(int(found[1]), int(found[2])), text=hops)


def _entries(nodes: list[Node]) -> Iterator[Entry]:
    doubled, cube, owner = False, 1, None
    for node in nodes:
        on_roll = {"W": 0, "B": 1}.get(_first(node, "PL").upper())
        if "AE" in node:
            sides = [
                Counter(_LETTERS[side].find(each) for each in node.get(f"A{_COLOURS[side]}", [])) for side in (0, 1)
            ]
            board = Position.from_counts(*({point: n for point, n in side.items() if point != OFF} for side in sides))
            yield Entry("board", on_roll, board=board)
        if "CV" in node or "CP" in node:
            cube = _number(_first(node, "CV", str(cube)))
            owner = {"w": 0, "b": 1}.get(_first(node, "CP")) if "CP" in node else owner
            yield Entry("cube", owner, value=cube)
        if re.fullmatch("[1-6]{2}", dice := _first(node, "DI")):
            yield Entry("roll", on_roll, dice=check_dice(list(map(int, dice))))
        for player, colour in enumerate(_COLOURS):
            if colour in node:
                yield (entry := _action(player, _first(node, colour), doubled))
                doubled = entry.kind in ("double", "beaver")
                if entry.kind in ("take", "beaver"):
                    cube, owner = 2 * cube, player


def _record(number: int, nodes: list[Node]) -> GameRecord:
    root = nodes[0]
    facts, result = _pairs(root, "MI"), re.match(r"([WB])\+([0-9]{1,6})", _first(root, "RE"))
    scores = _number(facts.get("ws", "0")), _number(facts.get("bs", "0"))
    record = GameRecord(number, 0, scores, "CrawfordGame" in _first(root, "RU"), list(_entries(nodes)))
    record.result = result and Result(_COLOURS.index(result[1]), int(result[2]))
    return record


def read_sgf(text: str) -> Transcript:
    games = list(_games(text))
    root = games[0][0]
    rules = _first(root, "RU").split(":")
    if _first(root, "GM") != _BACKGAMMON or any(rule.startswith(("Nack", "Hyper")) for rule in rules):
        raise MatchFileError("only backgammon can be read, and this .sgf file holds another game")
    tags = _pairs(root, _OUR_TAGS)
    tags |= {"EventDate": _first(root, "DT").replace("-", ".")} if "DT" in root else {}
    tags |= {"Site": OUR_SITE} if _first(root, "AP").startswith(OUR_SITE) else {}
    is_ours, limit = "Site" in tags, _number(tags.pop("CubeLimit", str(MAX_CUBE)))
    return Transcript(
        (_first(root, "PW") or "White", _first(root, "PB") or "Black"),
        _number(_pairs(root, "MI").get("length", "0")),
        [_record(number, nodes) for number, nodes in enumerate(games, 1)],
        crawford_rule="Crawford" in rules,
        jacoby="Jacoby" in rules,
        beavers=tags.pop("Beaver", "") == "On" if is_ours else None,
        cube_limit=1 if "NoCube" in rules else limit,
        habits={"beavers": True},
        tags=tags,
        comments=[
            Comment(number, place // 2, text)
            for number, nodes in enumerate(games, 1)
            for place, node in enumerate(nodes)
            for text in node.get("GC", []) + node.get("C", [])
        ],
    )


def _property(name: str, values: Iterable[object]) -> str:
    written = "".join(f"[{sgf_grammar.escape_text(str(value).encode()).decode()}]" for value in values)
    return name + written if written else ""


def _dice(state: State) -> list[str]:
    return [f"PL[{_COLOURS[state.turn]}]DI[{max(state.dice)}{min(state.dice)}]"] if state.dice else []


def _set_up(before: State, after: State) -> list[str]:
    position, situation = after.seen_by(0)
    board = f"PL[{_COLOURS[after.turn]}]AE[a:y]"
    for side, counts in enumerate((position.mine, position.theirs)):
        letters = (_LETTERS[side][point] for point in range(1, BAR + 1) for _ in range(counts[point]))
        board += _property(f"A{_COLOURS[side]}", letters)
    cube = [f"CV[{situation.cube}]", f"CP[{ {Owner.ME: 'w', Owner.THEM: 'b'}.get(situation.owner, 'c') }]"]
    return [*_dice(before), *cube * (situation != before.situations[0]), board]


def _nodes(step: Step, after: State) -> list[str]:
    state, action = step
    colour = _COLOURS[action.player]
    if action.play and state.dice:
        hops = "".join(_LETTERS[action.player][place] for hop in action.play.hops for place in hop[:2])
        return [f"{colour}[{max(state.dice)}{min(state.dice)}{hops}]"]
    if action.kind == "set up":
        return _set_up(state, after)
    word = {"beaver": "double", "raccoon": "double"}.get(action.kind, action.kind)
    return [f"{colour}[{word}]"] * (word in ("double", "take", "drop"))


def _root(match: Match, number: int, game: Game) -> str:
    end, tags = game.state, dict(match.tags)
    rules = {"NoCube": not match.cube, "Crawford": match.crawford_rule and match.length}
    rules |= {"CrawfordGame": game.first.situation.crawford, "Jacoby": match.jacoby}
    resigned = game.is_over and not end.position.is_over and game.steps[-1].action.kind != "drop"
    date, _ = tags.pop("EventDate", "").replace(".", "-"), tags.pop("Site", "")
    tags |= {"Beaver": "On"} if match.beavers else {}
    tags |= {"CubeLimit": str(match.cube_limit)} if match.cube_limit < MAX_CUBE else {}
    properties = {
        "MI": [f"length:{match.length}", f"game:{number - 1}", f"ws:{game.scores[0]}", f"bs:{game.scores[1]}"],
        "PW": match.names[:1],
        "PB": match.names[1:],
        "DT": [date] * bool(date and number == 1),
        "RU": [":".join(rule for rule, holds in rules.items() if holds)] * any(rules.values()),
        "RE": [] if end.winner is None else [f"{_COLOURS[end.winner]}+{end.points}{'R' * resigned}"],
        "GC": ["\n".join(texts)] if (texts := [c.text for c in match.comments if max(c.game, 1) == number]) else [],
        _OUR_TAGS: [f"{name}:{value}" for name, value in tags.items() if number == 1],
    }
    return f"FF[4]GM[{_BACKGAMMON}]CA[UTF-8]AP[{OUR_SITE}:1]" + "".join(_property(*each) for each in properties.items())


def format_sgf(match: Match) -> str:
    trees = []
    for number, game in enumerate(match.games, 1):
        nodes = [node for step, after in game.transitions() for node in _nodes(step, after)]
        trees.append("(;" + "\n;".join([_root(match, number, game), *nodes, *_dice(game.state)]) + ")\n")
    return "".join(trees)
