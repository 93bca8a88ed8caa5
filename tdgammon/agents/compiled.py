"""Agents whose choice is one kernel call: `random`, `pubeval`, and networks without lookahead."""

import secrets
from collections.abc import Sequence

from tdgammon.agents.base import Agent
from tdgammon.engine.players import RANDOM, Player, choose_hops, new_player
from tdgammon.engine.scorer import Brain
from tdgammon.errors import check_whole
from tdgammon.game.dice import MAX_SEED, restart
from tdgammon.game.position import Play, Position, check_dice, trusted_play
from tdgammon.game.situation import CUBELESS, Situation
from tdgammon.jit import bound


class CompiledAgent(Agent):
    def __init__(self, name: str, kind: int, brain: Brain | None = None) -> None:
        super().__init__(name)
        self._kind, self._brain = kind, brain

    def __deepcopy__(self, memo: object) -> CompiledAgent:
        # Weights never change, so a copied environment can share them.
        return self

    def _new_player(self) -> Player:
        player = new_player(self._kind, self._brain)
        player.stream[0] = secrets.randbits(64)
        return player

    def _player(self) -> Player:
        return self._local.once("player", self._new_player)

    def player(self) -> Player | None:
        return self._player()

    def seed(self, seed: int, stream: int = 0) -> None:
        if self._kind == RANDOM:
            restart(
                self._player().stream,
                check_whole("seed", seed, 0, MAX_SEED),
                check_whole("stream", stream, 0, MAX_SEED),
            )

    def choose(self, position: Position, dice: Sequence[int], situation: Situation = CUBELESS) -> Play:
        die, other_die = check_dice(dice)
        try:  # The quickest players would notice the extra call to `once`.
            choose = self._local.choose
        except AttributeError:
            choose = self._local.choose = bound(choose_hops, self._player(), b"", 1, 1)
        return trusted_play(position, choose(position.check_unfinished(), die, other_die))
