"""Records of the games that a rollout has played. `T` is its plies, and `B` its boards."""

from typing import Any

import jax
import numpy as np

from xq_jax.chess import text as chess_text
from xq_jax.chess.game import Chess
from xq_jax.core.env import Env
from xq_jax.core.outcome import EndReason
from xq_jax.core.rollout import Ply, Transition, plies_of
from xq_jax.core.state import State
from xq_jax.core.wrappers import StartPositions
from xq_jax.records.record import Record, result_of
from xq_jax.tictactoe import TicTacToe
from xq_jax.xiangqi.game import Xiangqi
from xq_jax.xla.trees import take


def from_rollout(env: Env, starts: State | Transition, plies: Ply | None = None) -> list[Record]:
    """The games that ended in a rollout, board by board, each with a `Termination` tag.

    A game that was under way when the rollout began is recorded from there. One that `max_plies`
    stopped has the result `*`.

    Args:
        starts, plies: the states [B] that it began from and its default record [T, B], or only its
            `Transition`s. Only these tell which of several start positions a reset drew.
    """
    record = plies_of(starts, plies)
    if isinstance(starts, State) and not _begins(jax.device_get(starts), take(record, slice(1))):
        raise ValueError("pass the states that the rollout began from, not those that it returned")
    boards, lasts = np.nonzero(np.transpose(record.end_reason) != EndReason.ONGOING)
    follows = np.diff(boards, prepend=-1) == 0
    firsts = np.where(follows, np.roll(lasts, 1) + 1, 0)
    fens, were_over = _starts(env, starts, firsts, boards)
    records = []
    for fen, was_over, board, first, last in zip(
        fens, were_over, boards, firsts, lasts, strict=True
    ):
        if not was_over:
            reason = EndReason(int(record.end_reason[last, board]))
            # A ply that forfeits is no move of the game.
            actions = record.action[first : last + (reason != EndReason.ILLEGAL_ACTION), board]
            winner = None if reason == EndReason.MAX_PLIES else int(record.winner[last, board])
            tags = {"Termination": reason.label}
            records.append(Record(fen, moves_as_text(env, actions, fen), result_of(winner), tags))
    return records


def moves_as_text(env: Env, actions: np.ndarray | jax.Array, fen: str) -> list[str]:
    """A game's legal actions from a position, as `env.format_move` spells them."""
    if isinstance(env.game, Xiangqi):
        return Record.from_actions(actions, fen=fen).moves
    if isinstance(env.game, Chess):
        return chess_text.format_moves(chess_text.parse_fen(fen), np.asarray(actions).tolist())
    if type(env.game) is TicTacToe:
        return list(map(env.game.cell_name, np.asarray(actions).tolist()))
    state, moves = env.from_fen(fen), []
    for action in actions:
        moves.append(env.format_move(state, action))
        state = env.step(state, action)
    return moves


def _begins(starts: State, first: Ply) -> bool:
    """Whether a rollout's first ply follows from these states, by their turns and their counts."""
    follows = np.isin(first.step_count - starts.step_count, (0, 1))
    return bool((follows & (first.player == starts.current_player)).all())


def _starts(
    env: Env, starts: State | Transition, firsts: np.ndarray, boards: np.ndarray
) -> tuple[list[str], Any]:
    """The FEN of each game before its first ply, and whether it had ended even then."""
    if isinstance(starts, Transition):
        states = take(jax.device_get(starts.state), (firsts, boards))
        return env.to_fen(states), states.done
    has_one_start = env.starts is None or (
        isinstance(env.starts, StartPositions) and env.starts.count == 1
    )
    if firsts.any() and not has_one_start:
        raise ValueError(
            "Plys do not tell which start position a reset drew: roll out with "
            "record=lambda transition: transition, and pass the Transitions"
        )
    states, usual = take(jax.device_get(starts), boards), env.to_fen(env.reset())
    fens = [usual if first else fen for first, fen in zip(firsts, env.to_fen(states), strict=True)]
    return fens, states.done & (firsts == 0)
