"""XG's and BGBlitz's files. Real ones are not ours to ship, so these are written here, from the formats' layouts."""

import struct
import zlib
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st
from samples import TEXT, played_match, plays, story

from tdgammon import Owner, Position, Situation
from tdgammon.errors import MatchFileError
from tdgammon.formats.matches import parse_match

RACE = Position.from_counts({6: 3, 8: 1}, {5: 2, 25: 1})


def signed(position):
    return [
        -position.theirs[25],
        *(position.mine[p] - position.theirs[25 - p] for p in range(1, 25)),
        position.mine[25],
    ]


def record(kind, *fields):
    block = bytearray(2560)
    block[8] = kind
    for offset, layout, *values in fields:
        struct.pack_into(f"<{layout}", block, offset, *values)
    return bytes(block)


def xg_file(records, length, rules=(1, 0, 0)):
    header = record(
        0, (9, "41p", b"Ann"), (50, "41p", b"Bob"), (92, "i", length), (100, "3b", *rules), (128, "d", 46000)
    )
    return struct.pack("<4sIIQI", b"RGMH", 1, 8232, 0, 3).ljust(8235) + zlib.compress(header + b"".join(records))


def cube_record(player, board, doubled=0, take=-1, after_beaver=-1, cube=0):
    return record(2, (12, "4i", 1 - 2 * player, doubled, take, after_beaver), (32, "i26b", cube, *signed(board)))


def move_record(player, board, dice, after):
    return record(3, (9, "52b", *signed(board), *signed(after)), (64, "i", 1 - 2 * player), (100, "2i", *dice))


def xg_match(match):
    records = []
    for game in match.games:
        records.append(record(1, (12, "2i?", *game.scores, game.first.situation.crawford)))
        for state, action in game.steps:
            board = state.seen_by(0)[0]
            if action.play:
                records.append(move_record(state.turn, board, state.dice, action.play.result.turned()))
            elif action.kind in ("take", "drop"):
                records.append(cube_record(state.turn, board, 1, int(action.kind == "take")))
        records.append(record(4, (24, "2i", 1 - 2 * game.state.winner, game.state.points)))
    return xg_file(records, match.length)


def test_an_xg_match_is_the_match_that_was_played():
    match = played_match(3)
    read = parse_match(xg_match(match))
    assert (story(read), read.names, read.tags) == (story(match), ("Ann", "Bob"), {"EventDate": "2025.12.09"})


def test_an_xg_raccoon():
    start = Position.start()
    records = [record(1), move_record(0, start, (6, 5), ran := start.parse_play("24/13", (6, 5)).result.turned())]
    match = parse_match(
        xg_file([*records, cube_record(1, ran, 1, 2, 2), record(4, (24, "2i", 1, 8))], 99999, (0, 1, 1))
    )
    assert (match.length, match.jacoby, match.scores, match.notes) == (0, True, (8, 0), [])


def test_hint_reads_a_position_file(command):
    header, empty = record(1, (12, "2i", 1, 3)), record(3, (9, "26b", *signed(RACE)), (64, "i", -1), (100, "2i", 5, 2))
    (command.folder / "cube.xgp").write_bytes(xg_file([header, cube_record(1, RACE, cube=-1)], 7))
    (command.folder / "play.xgp").write_bytes(xg_file([header, cube_record(1, RACE, cube=-1), empty], 7))
    state = parse_match((command.folder / "cube.xgp").read_bytes()).games[0].state
    assert (state.turn, state.position, state.situation) == (1, RACE.turned(), Situation(2, Owner.ME, 7, 3, 1))
    answer = command.json("hint", "play.xgp", "--agent", "expert")
    assert answer["dice"] == [5, 2] and answer["plays"][0]["play"].startswith("bar/")


@given(st.integers(0, 2560 * 5 - 1), st.binary(min_size=1, max_size=4), st.booleans())
def test_a_damaged_xg_file_is_a_match_or_a_match_file_error(at, noise, cut):
    whole = xg_match(parse_match(TEXT))
    records = bytearray(zlib.decompress(whole[8235:]))
    at = at // 2560 * 2560 + at % 140
    records[at : at + len(noise)] = noise
    with suppress(MatchFileError):
        parse_match(whole[: 8235 + at % 200] if cut else whole[:8235] + zlib.compress(records))


def smile(value):
    if isinstance(value, dict):
        keys = (bytes([0x7F + len(key)]) + key.encode() + smile(each) for key, each in value.items())
        return b"\xfa" + b"".join(keys) + b"\xfb"
    if isinstance(value, list):
        return b"\xf8" + b"".join(map(smile, value)) + b"\xf9"
    if isinstance(value, str):
        return bytes([0x3F + len(value)]) + value.encode()
    zigzag = 2 * value if value >= 0 else -2 * value - 1
    return bytes([0x24, zigzag >> 6, 0x80 | zigzag & 0x3F])


def test_a_bgblitz_match():
    moves = [
        {"player": -1, "red": 3, "green": 1, "from": [8, 6, -1, -1], "to": [5, 5, -1, -1]},
        {"player": 1, "red": 6, "green": 5, "from": [24, 18, -1, -1], "to": [18, 13, -1, -1]},
    ]
    game = {
        "scoreGreen": 1,
        "scoreRed": 2,
        "moves": moves,
        "initial": {"points": [*signed(Position.start())[24:0:-1], 0, 0]},
    }
    document = {"nameGreen": "Ann", "nameRed": "Bob", "matchlen": 5, "finalGreen": 1, "finalRed": 2, "games": [game]}
    match = parse_match(b'{"format": "BGF"}\n' + zlib.compress(b":)\n\0" + smile(document)))
    assert (match.names, match.length, match.games[0].scores, match.notes) == (("Ann", "Bob"), 5, (1, 2), [])
    assert [(state.turn, str(play)) for state, play in plays(match.games[0])] == [(0, "8/5 6/5"), (1, "24/13")]
