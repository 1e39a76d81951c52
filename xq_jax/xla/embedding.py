"""Reading learnt tables, in the form whose gradient each backend computes fastest."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from xq_jax.xla.bits import lookup
from xq_jax.xla.kernels import on_cpu, sum_of_rows

_TILE = 16
"""An accelerator's matrix units want sizes that are multiples of this."""


def embedded(table: Array, rows: Array) -> Array:
    """float32 `table[rows].sum(0)`, for rows `[N, B]`. An accelerator rounds to bfloat16 first."""
    if on_cpu():
        return _gathered(table, rows)
    # A product with the rows' counts, since a gather's gradient would queue on the common rows.
    table = jnp.pad(table, [(0, -len(table) % _TILE)] + [(0, 0)] * (table.ndim - 1))
    numbers = jnp.arange(len(table), dtype=np.int32)
    counts = (rows[..., None] == numbers).sum(0, np.int32).astype(jnp.bfloat16)
    return jnp.dot(counts, table.astype(jnp.bfloat16), preferred_element_type=np.float32)


def lookup_by_row(tables: Array, indices: Array) -> Array:
    """`[B, M]`: each of B tables `[B, N]` at its own indices `[B, M]`, or shared `[1, M]`."""
    starts = tables.shape[1] * jnp.arange(len(tables), dtype=np.int32)
    return lookup(tables.ravel(), starts[:, None] + indices)


@jax.custom_jvp
def _gathered(table: Array, rows: Array) -> Array:
    return sum_of_rows(table, rows)


@_gathered.defjvp
def _as_one_gather(
    primals: tuple[Array, Array], tangents: tuple[Array, Array]
) -> tuple[Array, Array]:
    """The gradient is then one scatter, and not a whole table for each row of the sum."""
    table, rows = primals
    return _gathered(table, rows), lookup(tangents[0], rows).sum(0)
