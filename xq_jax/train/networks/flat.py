"""A small network that reads only the pieces, so a CPU runs it as fast as the search around it."""

from typing import ClassVar

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jax import Array

from xq_jax.core.env import Env
from xq_jax.search import masked
from xq_jax.train.networks import features
from xq_jax.train.networks.attacks import Army, army_of
from xq_jax.train.networks.base import BuiltIn
from xq_jax.xla.bits import lookup
from xq_jax.xla.embedding import embedded, lookup_by_row
from xq_jax.xla.kernels import materialise
from xq_jax.xla.promotion import standard_promotion

_VALUE_OF_A_SOLDIER = 0.05
# Adam moves every parameter at one pace. These scales suit that pace to each table's job.
_SCALE_BY_CELL, _SCALE_BY_STATUS, _SCALE_OF_MOVE_TABLES = 1 / 8, 1 / 2, 8

_ZEROS, _SMALL = nn.initializers.zeros, nn.initializers.normal(0.1)


class FlatNetwork(BuiltIn):
    """Two dense layers over the pieces and their attacks, for Xiangqi and chess.

    It sees only the present position. Untrained, it gives a uniform policy, and a value that counts
    the material.
    """

    kind: ClassVar[str] = "flat"
    limits: ClassVar[dict[str, int]] = {"width": 4096, "hidden": 4096}

    width: int
    hidden: int

    @staticmethod
    def default_settings(env: Env) -> dict[str, int]:
        if army_of(env) is None:
            raise ValueError("the flat network is for Xiangqi and chess")
        return {"width": 256, "hidden": 64}

    @nn.compact
    @standard_promotion
    def __call__(self, observations: Array, moves: Array | None = None) -> tuple[Array, Array]:
        """As `Model.run`."""
        army = army_of(self.env)
        assert army
        board = features.read_board(army, observations, self.env.observation_high)
        vectors, worths = self._piece_tables(army, cells=board.cells.shape[1])
        x = embedded(vectors, board.pieces) + nn.Dense(self.width, kernel_init=_SMALL)(board.totals)
        x = nn.relu(nn.Dense(self.hidden)(nn.relu(x)))
        value = embedded(worths, board.pieces) + nn.Dense(1, kernel_init=_ZEROS)(x)[:, 0]

        actions = jnp.arange(self.env.num_actions)[None] if moves is None else jnp.maximum(moves, 0)
        logits = self._logits(army, x, board, materialise(actions.astype(np.int32)))
        return logits if moves is None else masked(logits, moves), jnp.tanh(value)

    @nn.nowrap
    def _piece_tables(self, army: Army, cells: int) -> tuple[Array, Array]:
        """For each number in `Board.pieces`: what it adds to the first layer, and to the value."""
        planes, statuses = 2 * army.kinds, features.count_statuses(army)
        material = _VALUE_OF_A_SOLDIER * np.concatenate([army.values, -army.values])
        # What a piece shares with its like on other cells is learnt from every position.
        vectors = self.param("vector_by_plane", _ZEROS, (planes, self.width))
        vectors += self.param("vector_by_cell", _SMALL, (cells, planes, self.width))
        worths = self.param("worth_by_plane", lambda _: jnp.asarray(material, np.float32))
        worths += _SCALE_BY_CELL * self.param("worth_by_cell", _ZEROS, (cells, planes))
        status_vectors = self.param("vector_by_status", _ZEROS, (statuses, self.width))
        status_worths = _SCALE_BY_STATUS * self.param("worth_by_status", _ZEROS, (statuses,))
        return features.numbered(vectors, status_vectors), features.numbered(worths, status_worths)

    @nn.nowrap
    def _logits(self, army: Army, x: Array, board: features.Board, actions: Array) -> Array:
        """A move's logit: the layers' scores of its origin and its target, and the tables'."""
        kinds, cells = army.kinds, board.cells.shape[1]
        move = features.read_moves(army, board, actions, self.env.game.action_targets)
        maps = nn.Dense((1 + kinds) * cells, kernel_init=_ZEROS)(x)

        def table(**shapes: tuple[int, ...]) -> Array:
            parts = [self.param(name, _ZEROS, shape) for name, shape in shapes.items()]
            return _SCALE_OF_MOVE_TABLES * sum(parts[1:], parts[0]).ravel()

        victims, foes = 2 * kinds + 1, kinds + 1
        departures = table(
            logit_by_status=(kinds, foes, 2, 1),
            logit_by_step=(kinds, 1, 1, self.env.num_actions // cells),
        )
        exchanges = table(
            logit_by_victim=(kinds, victims, 1, 1),
            logit_by_danger=(kinds, 1, foes, 2),
            logit_by_exchange=(kinds, victims, foes, 2),
        )
        members = np.arange(2**kinds) >> np.arange(kinds)[:, None] & 1  # of each set of kinds
        threats = table(logit_by_threat=(kinds, 2, kinds)).reshape(-1, kinds) @ np.float32(members)
        vacatings = table(logit_by_discovery=(victims, 1), logit_by_unscreening=(victims,))
        blockings = table(logit_by_block=(2, victims, 1), logit_by_screen=(2, 1, victims))
        return materialise(
            lookup_by_row(maps, move.origin)
            + lookup_by_row(maps, cells + move.arrival)
            + lookup(departures, move.departure)
            + lookup(exchanges, move.exchange)
            + lookup(threats.ravel(), move.threat)
            + lookup(vacatings, move.vacating)
            + lookup(blockings, move.blocking)
            + move.checks * nn.Dense(1, kernel_init=_ZEROS)(x)
        )
