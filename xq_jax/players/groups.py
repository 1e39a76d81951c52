"""Calling a compiled function on batches whose size keeps changing."""

import functools
import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import numpy as np
from jax import Array

from xq_jax.xla.kernels import on_cpu
from xq_jax.xla.trees import pad_batch, take

CPU_GROUP, _ACCELERATOR_GROUP = 128, 1024
_SMALL_GROUP = 8
"""XLA keeps so few games on one core."""


class InGroups:
    """Runs a compiled function on any number of games, in groups of one size.

    The size fits the largest batch so far, so a match whose games end one by one compiles once.

    Args:
        cpu_group: the largest size on a CPU. Small groups run side by side, on threads.
        is_cheap: whether to begin with the largest size, and so never to compile again.
    """

    def __init__(
        self, function: Callable[..., Any], cpu_group: int = CPU_GROUP, *, is_cheap: bool = False
    ) -> None:
        self._function = _jitted(function)
        self._most = cpu_group if on_cpu() else _ACCELERATOR_GROUP
        self._size = self._most * is_cheap

    def __call__(self, shared: Any, key: Array, batch: Any) -> Any:
        """`function(shared, key, group)` for all the groups, joined on the host."""
        games = len(jax.tree.leaves(batch)[0])
        self._size = max(self._size, min(4 ** math.ceil(math.log(games, 4)), self._most))
        groups = pad_batch(np.arange(games), games + -games % self._size).reshape(-1, self._size)

        def run(number: int) -> Any:
            return self._function(shared, key, number, take(batch, groups[number]))

        parts = list(
            (_threads().map if self._most <= _SMALL_GROUP else map)(run, range(len(groups)))
        )
        return jax.tree.map(lambda *leaves: np.concatenate(leaves)[:games], *parts)


@functools.cache
def _threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(os.process_cpu_count())


@functools.lru_cache(maxsize=32)
def _jitted(function: Callable[..., Any]) -> Callable[..., Any]:
    return jax.jit(
        lambda shared, key, i, group: function(shared, jax.random.fold_in(key, i), group)
    )
