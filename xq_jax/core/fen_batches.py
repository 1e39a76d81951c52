"""Lists of FENs as batches of games, and back."""

import contextlib
import functools
import itertools
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, cast

import jax
import numpy as np
from jax import Array

from xq_jax.core.game import Game
from xq_jax.core.lanes import LANES, step_lanes
from xq_jax.core.move_set import NO_ACTION
from xq_jax.core.state import State, on_host
from xq_jax.xla.trees import pad_batch, stack, take, unstack

if TYPE_CHECKING:
    from xq_jax.core.env import Env

_GROUP = 2048
"""FENs are read so many at a time, so that one compilation serves lists of every length."""
_FEW = 32
"""So few are read sooner than a batch compiles."""


def split_moves(text: str) -> tuple[str, list[str]]:
    """A FEN without its suffix `moves h2e2 ...`, and those moves."""
    if "moves" not in text:
        return text, []
    fen, *suffix = re.split(r"\bmoves\b", text, maxsplit=1)
    return fen, "".join(suffix).split()


def states_of(env: Env, fens: Iterable[str]) -> State:
    """A batch of games, on the host. A bad FEN's error has its place in the list as `index`."""
    texts = list(fens)
    if not texts:
        raise ValueError("there are no FENs")
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise TypeError(f"at index {index}: a FEN is a string, not {type(text).__name__}")
    if len(texts) <= _FEW:
        return stack(_one(env, texts, index) for index in range(len(texts)))
    for start in range(0, len(texts), _GROUP):
        states, is_read = _read_group(env, texts[start : start + _GROUP])
        if not start:
            batch: State = jax.tree.map(
                lambda leaf: np.empty((len(texts), *leaf.shape[1:]), leaf.dtype), states
            )
        _put(batch, slice(start, start + _GROUP), states)
        for index in (start + np.flatnonzero(~is_read)).tolist():
            _put(batch, index, _one(env, texts, index))
    return batch


def fens_of(env: Env, states: State) -> list[Any]:
    """The FENs of a batch, in lists nested as its axes are."""
    shape, setups = np.shape(states.end_reason), env.game.setup(states.position)
    count = int(np.prod(shape))
    flat = jax.tree.map(lambda leaf: leaf.reshape(count, *leaf.shape[len(shape) :]), setups)
    fens: list[str] = []
    for start in range(0, count, _GROUP):
        fens += env.game.format_fens(take(flat, slice(start, start + _GROUP)))
    return cast(list[Any], np.array(fens, object).reshape(shape).tolist())


def _read_group(env: Env, texts: list[str]) -> tuple[State, np.ndarray]:
    """Games [N], and bool[N]: which texts they are of. The others are bad, or oddly spelled."""
    heads, moves = zip(*map(split_moves, texts), strict=True)
    fens = [_spelled_out(env.game, head) if "startpos" in head else head for head in heads]
    setups, is_read = env.game.parse_fens(fens + fens[-1:] * (_GROUP - len(fens)))
    states, fits = jax.tree.map(lambda leaf: np.array(leaf)[: len(fens)], _begin(env, setups))
    is_read = is_read[: len(fens)] & fits
    moving = [index for index, line in enumerate(moves) if line and is_read[index]]
    moving.sort(key=lambda index: len(moves[index]))  # so that lanes end together
    for indices in map(list, itertools.batched(moving, LANES, strict=False)):
        reached, is_read[indices] = _play(env, take(states, indices), [moves[i] for i in indices])
        _put(states, indices, reached)
    return states, is_read


@functools.lru_cache(maxsize=16)
def _spelled_out(game: Game[Any, Any], name: str) -> str:
    """The FEN that `startpos` stands for."""
    with contextlib.suppress(ValueError):
        return game.format_fen(game.parse_fen(name))
    return name


def _play(env: Env, starts: State, lines: Sequence[list[str]]) -> tuple[State, np.ndarray]:
    """Up to `LANES` games after their moves, and bool[N]: which had only legal ones."""
    lengths, is_legal = np.array([*map(len, lines)]), np.ones(len(lines), bool)
    states, reached = pad_batch(starts, LANES), jax.tree.map(np.copy, starts)
    for ply in range(lengths.max()):
        lanes, actions = np.flatnonzero(lengths > ply), np.full(LANES, NO_ACTION, np.int32)
        positions = unstack(take(states.position, lanes))
        for lane, position in zip(lanes.tolist(), positions, strict=True):
            with contextlib.suppress(ValueError):  # malformed, illegal or ambiguous
                (actions[lane],) = env.game.parse_move(position, lines[lane][ply], None)
        is_legal[lanes] &= ~states.done[lanes] & (actions[lanes] != NO_ACTION)
        states = jax.tree.map(np.asarray, step_lanes(env, states, actions))
        ended = np.flatnonzero(lengths == ply + 1)
        _put(reached, ended, take(states, ended))
    return reached, is_legal


def _one(env: Env, texts: list[str], index: int) -> State:
    try:
        return on_host(env.from_fen(texts[index]))
    except ValueError as error:
        located: Any = type(error)(f"at index {index}: {error}")
        located.index = index
        raise located from error


def _put(batch: State, index: Any, states: State) -> None:
    for whole, part in zip(jax.tree.leaves(batch), jax.tree.leaves(states), strict=True):
        whole[index] = part


@jax.jit(static_argnums=0)
def _begin(env: Any, setups: Any) -> tuple[State, Array]:
    """The games, and which of them have no more moves than `legal_actions` holds."""
    states = jax.vmap(env.begin)(setups)
    return states, jax.vmap(env.count_moves)(states) <= env.max_moves
