"""What the prompt says: its help, and the rules."""

from tdgammon.game.match import Match

HELP = """\
You are X, and move from 24 down to 1.
Brackets show your opponent's last move.
  8/5 6/5    move two checkers (or 8 5 6 5)
  8/5        move one, and then the other
  bar/22     enter from the bar
  6/off      bear off
  13/10(2)   the same move twice
  hint       the best plays, or cube action
  why        the reason for a hint, or what
             was wrong with your last choice
  moves      every legal play
  board      show the board again, with its IDs
  undo       take back your last decision
  resign     or: resign gammon, resign backgammon
  double     before you roll, with the cube
  rules      how backgammon is played
  quit       leave, with the game saved"""

_CHECKER_RULES = """\
Bring your 15 checkers (X) home, to points 6
to 1, and bear them off before O does.
- Each die moves one checker down by its
  number. One checker may use both dice. A
  double is played four times.
- You cannot land on two or more O's.
- Land on a lone O, a blot, and you hit it to
  the bar. A checker on the bar must enter
  before any other moves: with a 3, bar/22.
- Play both dice if you can. If only one can
  be played, it must be the larger.
- Once all your checkers are home, a die bears
  one off from its own point, or from the
  highest point if that is lower.
- A win is worth 1. If the loser has borne off
  nothing it is a gammon, worth 2, and with a
  checker still on the bar or in the winner's
  home a backgammon, worth 3."""
_CUBE_RULES = """\
- Before rolling you may double the stakes.
  The other side passes, and loses the old
  stake, or takes, and alone may double next."""
_MATCH_RULES = """\
- The first to {length} points wins. Nobody may
  double in the Crawford game, the one after a
  player first comes within one point."""
_JACOBY_RULE = """\
- Jacoby rule: gammons count only once the
  cube has been turned."""
_BEAVER_RULE = """\
- A beaver takes a double and doubles again,
  keeping the cube. A raccoon answers that by
  doubling once more."""


def rules_text(match: Match) -> str:
    parts = {_CUBE_RULES: match.cube, _JACOBY_RULE: match.jacoby, _BEAVER_RULE: match.beavers}
    parts[_MATCH_RULES.format(length=match.length)] = bool(match.length)
    return "\n".join([_CHECKER_RULES, *(part for part, holds in parts.items() if holds)])
