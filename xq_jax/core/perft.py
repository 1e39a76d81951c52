"""Counting move sequences: the standard check on a move generator."""

from collections.abc import Callable

import jax
import numpy as np
from jax import Array

from xq_jax.core.env import Env
from xq_jax.core.move_set import NO_ACTION
from xq_jax.core.state import State
from xq_jax.utils.checks import check_count
from xq_jax.xla.trees import pad_batch, stack, take

MAX_DEPTH = 12
_BATCH = 2048


def perft(
    env: Env, state: State, depth: int, *, on_progress: Callable[[float], object] = lambda _: None
) -> list[int]:
    """How many legal sequences of 1, 2, ... `depth` moves start from one game's state.

    A finished game has no moves, so published counts need `adjudicate=False`.

    Args:
        on_progress: gets, now and then, about what share of the work is newly done. They sum to 1.
    """
    check_count("depth", depth, most=MAX_DEPTH)
    counts = [0] * depth

    def descend(states: State, actions: np.ndarray, level: int, share: float) -> None:
        sequences = int(np.count_nonzero(actions != NO_ACTION))
        counts[level] += sequences
        if level + 1 == depth or not sequences:
            on_progress(share)
            return
        games, slots = np.nonzero(actions != NO_ACTION)
        for start in range(0, len(games), _BATCH):
            chunk = np.s_[start : start + _BATCH]
            moves = games[chunk], actions[games[chunk], slots[chunk]]
            children, replies = _expand(env, states, *pad_batch(moves, _BATCH))
            size = len(games[chunk])
            descend(children, np.asarray(replies)[:size], level + 1, share * size / sequences)

    roots = pad_batch(stack([state]), _BATCH)
    descend(jax.device_put(roots), np.asarray(env.legal_actions(state))[None], 0, 1.0)
    return counts


@jax.jit(static_argnums=0)
def _expand(env: Env, states: State, games: Array, actions: Array) -> tuple[State, Array]:
    children = jax.vmap(env.step)(take(states, games), actions)
    return children, jax.vmap(env.legal_actions)(children)
