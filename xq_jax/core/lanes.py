"""Stepping games side by side from the host. A *lane* is one game of a batch of fixed size."""

from typing import Any

import jax
from jax import Array

from xq_jax.core.state import State

LANES = 64
"""Games are stepped in batches of this size, so that the step compiles once."""


@jax.jit(static_argnums=0)
def step_lanes(env: Any, states: State, actions: Array) -> State:
    """`env.step` on `LANES` games."""
    reached: State = jax.vmap(env.step)(states, actions)
    return reached
