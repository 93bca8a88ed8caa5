"""The game as a state machine, a play in parts, and the table."""

import random

import pytest
import reference

from tdgammon import Owner, Position, Situation, load_agent
from tdgammon.errors import IllegalPlayError
from tdgammon.game.match import Game, Match, match_from
from tdgammon.game.partial import PartialPlay
from tdgammon.game.state import Action, Phase, on_roll
from tdgammon.table import Need, SeededDice, Table

START = Position.start()
BEAVERS = Situation(beavers=True)


def play(state, text):
    return Action("play", state.turn, play=state.position.parse_play(text, state.dice))


def opened(game, *actions):
    """After player 0's opening play, and then these."""
    game.apply(Action("roll", 0, (3, 1)))
    game.apply(play(game.state, "8/5 6/5"))
    for action in actions:
        game.apply(Action(*action))
    return game


@pytest.mark.parametrize(
    ("situation", "before", "action", "cause"),
    [
        (BEAVERS, [], ("roll", 0, (2, 1)), "other player's turn"),
        (BEAVERS, [], ("take", 0), "nobody has doubled"),
        (BEAVERS, [("double", 1)], ("take", 1), "other player's turn"),
        (BEAVERS, [("double", 1)], ("roll", 1, (2, 1)), "needs an answer"),
        (BEAVERS, [("double", 1)], ("raccoon", 0), "not allowed"),
        (BEAVERS, [("double", 1), ("take", 0)], ("double", 1), "other side holds the cube"),
        (BEAVERS, [("double", 1), ("drop", 0)], ("resign", 0, None, None, 1), "already over"),
        (BEAVERS, [("roll", 1, (2, 1))], ("double", 1), "must be played"),
        (BEAVERS, [("resign", 0, None, None, 1)], ("accept", 0), "other player's turn"),
        (Situation(), [("double", 1)], ("beaver", 0), "not allowed"),
        (Situation(beavers=True, cube_limit=2), [("double", 1)], ("beaver", 0), "not allowed"),
        (Situation(length=3, my_score=2, crawford=True), [], ("double", 1), "Crawford"),
        (Situation(owner=Owner.NOBODY), [], ("double", 1), "no cube"),
    ],
)
def test_an_action_against_the_rules_is_refused_and_changes_nothing(situation, before, action, cause):
    game = opened(Game(situation), *before)
    state, steps = game.state, len(game.steps)
    with pytest.raises(IllegalPlayError, match=cause):
        game.apply(Action(*action))
    assert (game.state, len(game.steps)) == (state, steps)


def test_a_play_must_fit_the_dice_on_the_table():
    game = Game()
    with pytest.raises(IllegalPlayError, match="tie"):
        game.apply(Action("roll", 0, (6, 6)))
    game.apply(Action("roll", 1, (2, 1)))
    with pytest.raises(IllegalPlayError, match="not a legal play of 2-1"):
        game.apply(Action("play", 1, play=START.legal_plays((6, 6))[0]))


def test_the_beaverer_keeps_the_cube_through_a_raccoon():
    game = opened(Game(BEAVERS), ("double", 1), ("beaver", 0), ("raccoon", 1), ("take", 0))
    assert (game.state.situations[0].cube, game.state.situations[0].owner, game.state.actor) == (8, Owner.ME, 1)
    game.pop()
    game.apply(Action("drop", 0))
    assert game.final_scores == (0, 4)


@pytest.mark.parametrize(("jacoby", "points"), [(False, 2), (True, 1)])
def test_a_resignation_is_an_offer(jacoby, points):
    game = opened(Game(Situation(jacoby=jacoby)), ("roll", 1, (2, 1)))
    before = game.state
    game.apply(Action("resign", 0, points=1))
    game.apply(Action("reject", 1))
    assert game.state == before
    game.apply(Action("resign", 0, points=2))
    game.apply(Action("accept", 1))
    assert game.final_scores == (0, points)


def test_any_walk_through_the_options_ends_and_can_be_taken_back():
    rng, kinds = random.Random(1), set()
    for _ in range(30):
        game, seen = Game(BEAVERS), []
        while not game.is_over:
            state = game.state
            (kind,) = rng.choices(state.options, [{"double": 0.05, "drop": 0.2}.get(each, 1) for each in state.options])
            dice = (2, 1) if state.phase is Phase.OPENING else (rng.randint(1, 6), rng.randint(1, 6))
            chosen = rng.choice(state.position.legal_plays(state.dice)) if kind == "play" else None
            game.apply(Action(kind, state.actor, dice if kind == "roll" else None, chosen))
            seen.append(state)
            kinds.add(kind)
        assert [game.pop().state for _ in seen] == seen[::-1] and game.state == game.first
    assert len(kinds) == 7


def test_a_match_keeps_the_score_and_the_crawford_rule():
    match, crawford = Match(("a", "b"), 3), []
    for loser, points in (1, 2), (0, 1), (0, 1), (1, 1):
        game = opened(match.new_game())
        crawford.append("double" not in game.state.options)
        with pytest.raises(IllegalPlayError, match="not over yet"):
            match.new_game()
        game.apply(Action("resign", loser, points=points))
        game.apply(Action("accept", 1 - loser))
    assert (crawford, match.scores, match.is_over) == ([False, True, False, False], (3, 2), True)


def test_hop_by_hop_reaches_exactly_the_legal_plays():
    def finishes(partial):
        onward = [PartialPlay(partial.position, partial.dice, (*partial.hops, hop)) for hop in partial.next_hops]
        assert bool(onward) != bool(partial.play)
        return set().union(*map(finishes, onward)) if onward else {partial.play}

    for position, dice in reference.random_decisions(400, seed=9):
        if len(plays := position.legal_plays(dice)) < (8 if dice[0] == dice[1] else 25):
            assert finishes(PartialPlay(position, tuple(dice))) == set(plays)


def test_half_a_play_that_would_waste_the_other_die_is_refused():
    position = Position.from_counts({24: 1, 1: 14}, {12: 2})
    with pytest.raises(IllegalPlayError):
        PartialPlay(position, (6, 5)).typed("24/19")
    assert PartialPlay(START, (4, 4)).typed("24/16").dice_left == (4, 4)


def table_with(match, *rolls, opponent="expert", judge="expert"):
    script = iter(rolls)
    return Table(match, (None, load_agent(opponent)), lambda _: next(script), judge)


def test_the_table_runs_the_agent_until_the_person_must_act():
    table = table_with(Match(("You", "expert"), 5), (1, 3), (6, 5))
    assert [str(action.play or action.kind) for _, action in table.advance()] == ["roll", "8/5 6/5"]
    assert (table.needs, table.state.options) == (Need.DECISION, ("roll", "double"))
    table.act(Action("roll", 0, (6, 6)))
    assert [step.action.dice for step in table.advance()] == [(6, 5)]
    with pytest.raises(IllegalPlayError):
        table.act(Action("award", 0, points=5))


def test_undo_keeps_the_dice_to_come_and_reaches_back_for_a_resignation():
    table = Table(Match(("You", "pubeval"), cube=False), (None, load_agent("pubeval")), SeededDice(5), "expert")
    list(table.advance())
    first, rolls = table.state, []
    for choice in first.position.legal_plays(first.dice)[:2]:
        table.act(Action("play", 0, play=choice))
        rolls.append([action.dice for _, action in table.advance() if action.dice][:2])
        assert table.undo(0).action.play == choice and table.state == first
    assert rolls[0] == rolls[1] and table.undo(0) is None
    table.act(Action("resign", 0, points=1))
    list(table.advance())
    assert (table.needs, table.match.scores) == (Need.NEXT_GAME, (0, 1))
    table.next_game()
    list(table.advance())
    assert table.undo(0).action.kind == "resign" and (table.state, table.match.scores) == (first, (0, 0))


def test_an_agent_beavers_a_wild_double_and_rejects_too_small_a_resignation():
    lost = Position.from_counts({13: 8, 8: 7}, {1: 2})
    table = table_with(match_from(on_roll(0, lost, BEAVERS), ("You", "expert")))
    table.act(Action("double", 0))
    assert [action.kind for _, action in table.advance()] == ["beaver"]
    table.act(Action("take", 0))
    table.act(Action("resign", 0, points=1))
    assert next(table.advance()).action.kind == "reject" and table.least_resignation(0) == 2


def test_hint_and_the_tutor_agree_on_what_a_play_loses():
    table = table_with(Match(("You", "expert"), 5), (3, 1), judge="expert@1")
    list(table.advance())
    runner_up = table.hint()[1]
    assert table.blunder(play(table.state, "8/5 6/5")) is None
    assert table.blunder(play(table.state, runner_up.choice)).loss == table.hint()[0].equity - runner_up.equity
    verdict = table.blunder(play(table.state, "6/2"))
    assert (table.hint()[-1].choice, table.hint()[0].equity - table.hint()[-1].equity) == ("6/2", verdict.loss)
