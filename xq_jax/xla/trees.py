"""Selecting, indexing, stacking and padding pytrees of games."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, cast

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array


def select[Tree](condition: Array, chosen: Tree, other: Tree) -> Tree:
    """`jnp.where` on each leaf of two like pytrees, for one game."""
    return cast(Tree, jax.tree.map(lambda a, b: jnp.where(condition, a, b), chosen, other))


def take[Tree](batch: Tree, index: Any) -> Tree:
    """Indexes the leading axes of each leaf."""
    return cast(Tree, jax.tree.map(lambda leaf: leaf[index], batch))


def stack[Tree](trees: Iterable[Tree]) -> Tree:
    """Stacks like pytrees into one batch, on the host."""
    return cast(Tree, jax.tree.map(lambda *leaves: np.stack(leaves), *trees))


def unstack[Tree](batch: Tree) -> Iterator[Tree]:
    """The games of a batch on the host, one by one."""
    leaves, structure = jax.tree.flatten(batch)
    return (jax.tree.unflatten(structure, game) for game in zip(*leaves, strict=True))


def pad_batch[Tree](batch: Tree, size: int) -> Tree:
    """Repeats a batch's games until there are so many, so that a function compiles for one size."""
    return take(batch, np.arange(size) % len(jax.tree.leaves(batch)[0]))


def pick(rows: Array, columns: Array) -> Array:
    """One entry of each row."""
    return jnp.take_along_axis(rows, columns[..., None], axis=-1, mode="clip")[..., 0]


def first_that_holds(cases: Sequence[tuple[Array, Any]], otherwise: Any) -> Array:
    """The value of the first true condition. `jnp.select` does the same, but not in one kernel."""
    for condition, value in reversed(cases):
        otherwise = jnp.where(condition, value, otherwise)
    return cast(Array, otherwise)
