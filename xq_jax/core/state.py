"""The state of an episode."""

from typing import Any, NamedTuple, cast

import jax
import numpy as np
from jax import Array

from xq_jax.core.outcome import EndReason
from xq_jax.xla.trees import take

_REASON_NAMES = {str(reason.value): reason.name for reason in EndReason}


class State(NamedTuple):
    """One game. Under `vmap`, every array gains the batch's axes in front.

    Attributes:
        position: the game's own pytree.
        current_player: int32. 0 moves first, 1 second.
        rewards: float32[2] by player, for the last step alone: +1 for a win, -1 for a loss.
        end_reason: int8, an `EndReason`.
        winner: int8, the player who has won, or -1.
        step_count: int32, the moves played since the start position.
    """

    position: Any
    current_player: Array
    rewards: Array
    end_reason: Array
    winner: Array
    step_count: Array

    @property
    def done(self) -> Array:
        """bool: the game is terminated or truncated, and has no legal action."""
        return self.end_reason != EndReason.ONGOING.value

    @property
    def truncated(self) -> Array:
        """bool: `max_plies` stopped a game that the rules had not ended. This is no draw."""
        return self.end_reason == EndReason.MAX_PLIES.value

    @property
    def terminated(self) -> Array:
        """bool: the game has a result."""
        return self.done & ~self.truncated

    def __repr__(self) -> str:
        """Leaves out the position, which `env.to_text` draws."""
        shown = {name: brief(getattr(self, name)) for name in self._fields[1:]}
        shown["end_reason"] = _REASON_NAMES.get(shown["end_reason"], shown["end_reason"])
        return f"State(..., {', '.join(map('='.join, shown.items()))})"


def brief(leaf: Any) -> str:
    """An array's values if it has one or two, and otherwise its type."""
    if isinstance(leaf, jax.core.Tracer) or not isinstance(leaf, Array | np.ndarray | np.generic):
        return repr(leaf)
    return str(leaf) if leaf.size <= 2 else f"{leaf.dtype}{list(leaf.shape)}"


def game_at[Tree](batch: Tree, *index: int) -> Tree:
    """One game out of a batch: `game_at(states, i)`, or `game_at(states, ply, i)` for a rollout.

    Raises:
        IndexError: if there is no such game. Plain JAX indexing would give the last one.
    """
    if any(np.size(i) != 1 for i in index):
        raise ValueError("game_at takes one game's index: for a mask, try np.flatnonzero(mask)[0]")
    leaves = jax.tree.leaves(batch)
    shape = min((leaf.shape for leaf in leaves), key=len)
    fits = len(index) <= len(shape) and all(-n <= i < n for i, n in zip(index, shape, strict=False))
    if not fits:
        raise IndexError(f"a batch of shape {shape} has no game {', '.join(map(str, index))}")
    if all(map(_is_on_one_device, leaves)):
        return cast(Tree, _take_at_once(batch, index))
    return take(cast(Tree, jax.tree.map(_gathered, batch)), index)


_take_at_once = jax.jit(take)
"""Indexing a JAX array from Python costs more than a step does, and a state has many."""


def _is_on_one_device(leaf: Any) -> bool:
    is_concrete = isinstance(leaf, Array) and not isinstance(leaf, jax.core.Tracer)
    return is_concrete and len(leaf.sharding.device_set) == 1


def _gathered(leaf: Any) -> Any:
    """JAX does not index an axis that is split over an explicit mesh."""
    is_split = isinstance(leaf, Array) and any(jax.typeof(leaf).sharding.spec)
    return np.asarray(leaf) if is_split else leaf


def check_one_game(state: State, remedy: str = "map over it with jax.vmap") -> None:
    """Raises a `ValueError` if the state is a batch."""
    if shape := np.shape(state.end_reason):
        raise ValueError(f"expected one game, got a batch of shape {shape}: {remedy}")


def on_host(state: State) -> State:
    """One game, as NumPy arrays."""
    check_one_game(state, "pick a game with xq_jax.game_at(states, i)")
    return cast(State, jax.tree.map(np.asarray, state))
