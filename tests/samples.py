"""Matches for tests to read."""

from tdgammon import load_agent
from tdgammon.evaluation import play_game
from tdgammon.game.dice import new_stream
from tdgammon.game.match import Match

# One invented match in each writer's habits: a drop, then a taken double and a resignation.
DIALECTS = {
    "gnubg": """
 5 point match

 Game 1
 Zoé Ann : 0                    Bob : 0
  1)                             41: 13/9 24/23
  2) 31: 8/5 6/5                  Doubles => 2
  3)  Drops                       Wins 1 point

 Game 2
 Zoé Ann : 0                    Bob : 1
  1) 62: 24/18 13/11             66: 13/7* 13/7 8/2 8/2
  2) 66:                          Doubles => 2
  3)  Takes                      21: 13/11 11/10
  4) 43: 25/21 24/21             52:
      Wins 2 points
""",
    "xg": """; [Player 1 "Bob"]
5 point match

 Game 1
 Zoé Ann : 0                           Bob : 0
  1)                                   41: 24/23 13/9
  2) 31: 8/5 6/5                        Doubles => 2
  3)  Drops                             Wins 1 point

 Game 2
 Zoé Ann : 0                           Bob : 1
  1) 62: 24/18 13/11                   66: 13/7*(2) 8/2(2)
  2) 66: Cannot Move                    Doubles => 2
  3)  Takes                            21: 13/10
  4) 43: Bar/21 24/21                  52: ????
      Wins 2 point
""",
    "xg mobile": """5 point match

Game 1
Zoé Ann : 0                     Bob : 0
1)                              14: 24/23 13/9
2) 13: 6/5 8/5                  Doubles => 2
3) Drops                        Wins 1 point

Game 2
Zoé Ann : 0                     Bob : 1
1) 26: 13/11 24/18              66: 13/7 13/7 8/2 8/2
2) 66:                          Doubles => 2
3) Takes                        12: 13/11 11/10
4) 34: 25/21 24/21
5) Wins 2 points
""",
    "galaxy": """; [Site "BackgammonGalaxy"]
5 point match

 Game 1
 Zoé Ann : 0                     Bob : 0
  1)                             41: 13/9 24/23
  2) 31: 8/5 6/5                  Doubles => 2
  3)  Drops                       Wins 1 point

 Game 2
 Zoé Ann : 0                     Bob : 1
  1) 62: 24/18 13/11             66: 13/7 13/7 8/2 8/2
  2) 66:                          Doubles => 2
  3)  Takes                      21: 13/11 11/10
  4) 43: 25/21 24/21              Losses 2 point

      Wins 2 point
""",
    "studio": """5 point match

 Game 1
 Zoé Ann : 0                            Bob : 0
  1)                                    41: 24/23 13/9
  2) 31: 8/5 6/5                         Doubles => 2
  3)  Drops                              Wins 1 point

 Game 2
 Zoé Ann : 0                            Bob : 1
  1) 62: 24/18 13/11                    66: 13/7*(2) 8/2(2)
  2) 66: Cannot Move                     Doubles => 2
  3)  Takes                             21: 13/10
  4) 43: bar/21 24/21                   52: ????
  5)  Wins 2 point
  6)
""",
}
TEXT = DIALECTS["gnubg"]


def story(match):
    """All that happened, however a file spells it."""
    moves = [
        [
            (a.kind, a.player, s.position, s.situation, a.play, sorted(s.dice or ()))
            for s, a in game.steps
            if s.dice or a.kind != "roll"
        ]
        for game in match.games
    ]
    return match.length, match.scores, moves


def played_match(seed, length=5, agents=("classic", "expert"), games=3, **rules):
    match, players = Match(("Ann", "Bob"), length, **rules), tuple(map(load_agent, agents))
    for stream, player in enumerate(players):
        player.seed(seed, stream)
    while not match.is_over and (length or len(match.games) < games):
        play_game(match.new_game(), players, new_stream(seed, len(match.games)))
    return match


def plays(game):
    return [(state, action.play) for state, action in game.steps if action.play]
