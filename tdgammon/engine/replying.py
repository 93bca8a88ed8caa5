"""A kernel player's turns in a batch of `GAME` records."""

from tdgammon.engine.players import Player, choose_row
from tdgammon.engine.stepping import PLAYING, apply, end_turn, plain_cube_action, whole_roll
from tdgammon.game.board import SLOTS, read_board
from tdgammon.jit import kernel
from tdgammon.vectors import Array, load


@kernel
def reply_games(player: Player, games: Array, status: int) -> None:
    """Act in each game for as long as it has this status. The player never doubles, and always takes."""
    for game in games:
        while game.status == status:
            if game.phase == PLAYING:
                player.stream[0] = game.choices[1 - game.player]
                row = choose_row(player, load(game.board, 0, SLOTS), whole_roll(game))
                game.choices[1 - game.player] = player.stream[0]
                end_turn(game, read_board(player.scorer.plays.boards, row))
            else:
                apply(game, plain_cube_action(game))
