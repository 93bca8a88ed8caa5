"""A policy that was trained in an environment, a hop at a time, as an agent."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from tdgammon.agents.base import Agent, CubeDecision
from tdgammon.agents.custom import signature_of
from tdgammon.agents.functions import BatchedFunction, is_module
from tdgammon.agents.network import root_of
from tdgammon.engine import records
from tdgammon.engine.records import FIRST
from tdgammon.engine.stepping import DOUBLE, FACES, MAY_DOUBLE, PASS, PLAYING, TAKE, apply_actions
from tdgammon.errors import AgentError
from tdgammon.game.moves import DIE_BITS, HOP_BITS
from tdgammon.game.position import Dice, Play, Position, check_dice, trusted_play
from tdgammon.game.situation import CUBELESS, MONEY_GAME, Situation
from tdgammon.vectors import Array


def _predict(model: Any, observations: Array, masks: Array) -> Any:
    return model.predict(observations, deterministic=True, action_masks=masks)[0]


def _takes_masks(function: Callable[..., Any]) -> bool:
    try:
        signature_of(function.forward if is_module(function) else function).bind(None)  # type: ignore[attr-defined]
    except TypeError, ValueError:
        return True
    return False


class PolicyAgent(Agent):
    """`policy` is a MaskablePPO, or a function of a batch of observations and, if it needs them, their bool masks.

    A function returns actions [n], or scores [n, actions], of which the best legal one is taken. It is called as
    `ValueAgent` calls its function. With `cube`, it has the observations and actions of the match environments, which a
    MaskablePPO says for itself. Without, the agent never doubles and always takes.
    """

    thread_safe = False

    def __init__(
        self, policy: Any, cube: bool | None = None, *, name: str = "PolicyAgent", batch_size: int = 4096
    ) -> None:
        super().__init__(name)
        if hasattr(policy, "predict") and hasattr(policy, "observation_space"):
            if "action_masks" not in signature_of(policy.predict).parameters:
                raise AgentError(
                    f"{type(policy).__name__} cannot be told which actions are legal: "
                    "use MaskablePPO, or give a function that returns a score for each action"
                )
            cube = policy.observation_space.shape == records.sizes(True)[:1] if cube is None else cube
            policy = partial(_predict, policy)
        self._policy, self.cube = BatchedFunction(name, policy, batch_size, False), bool(cube)
        self._takes_masks = _takes_masks(policy)

    def __deepcopy__(self, memo: object) -> Self:
        # A copied environment shares its opponent.
        return self

    def actions(self, games: Array, rows: Array) -> Array:
        """A legal action for each of these `GAME` records. Where there is only one, the policy is not asked."""
        observations, marks = records.observe(games, rows, self.cube)
        masks, count = marks.view(np.bool_), marks.shape[1]
        actions, asked = masks.argmax(axis=1), np.flatnonzero(np.count_nonzero(masks, axis=1) > 1)
        if not len(asked):
            return actions

        def arguments(part: Array) -> tuple[Array, ...]:
            return (observations[part], masks[part]) if self._takes_masks else (observations[part],)

        answers = self._policy(asked, arguments, (1, count), f"actions [n] or scores [n, {count}]")
        if answers.shape[1] > 1:
            # The first NaN among the legal actions wins `argmax`, and then fails the comparison.
            scores = np.where(masks[asked], answers, -np.inf)
            chosen = scores.argmax(axis=1)
            legal = scores[np.arange(len(asked)), chosen] > -np.inf
        else:
            is_action = np.isin(answers[:, 0], np.arange(count))
            chosen = np.where(is_action, answers[:, 0], 0).astype(np.int64)
            legal = is_action & masks[asked, chosen]
        if not legal.all():
            place = int(legal.argmin())
            row = rows[asked[place]]
            fault = "no legal action a score, or one a NaN" if answers.shape[1] > 1 else f"action {answers[place, 0]}"
            position, allowed = records.turns_of(games, FIRST + row).position(0), np.flatnonzero(masks[asked[place]])
            raise AgentError(
                f"{self.name} gave {fault} in position {position.id} with dice "
                f"{records.unplayed_dice(games, row)}, where the legal actions are {allowed.tolist()}"
            )
        actions[asked] = chosen
        return actions

    @staticmethod
    def _lone_game(position: Position, situation: Situation, dice: Dice) -> Array:
        root_of(position, situation)
        game = records.new_games(1, situation)
        game["open_dice"] = True
        records.start(game, FIRST, situation, position.board, dice)
        return game

    def choose(self, position: Position, dice: Sequence[int], situation: Situation = CUBELESS) -> Play:
        game, hops, shift = self._lone_game(position, situation, check_dice(dice)), 0, 0
        while game["phase"][0] == PLAYING and game["hops_left"][0]:
            apply_actions(game, FIRST, actions := self.actions(game, FIRST))
            if (action := actions.item()) != PASS:
                hops, shift = hops | (action // FACES << DIE_BITS | action % FACES + 1) << shift, shift + HOP_BITS
        return trusted_play(position, hops)

    def cube_decision(self, position: Position, situation: Situation = MONEY_GAME) -> CubeDecision:
        game = self._lone_game(position, situation, records.NO_DICE).repeat(2)
        if not self.cube or game["phase"][0] != MAY_DOUBLE:
            return super().cube_decision(position, situation)
        apply_actions(game, FIRST + 1, FIRST + DOUBLE)
        offer, answer = self.actions(game, np.arange(2)).tolist()
        return CubeDecision(offer == DOUBLE, answer == TAKE)
