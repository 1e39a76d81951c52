"""What the flat network reads from an observation: its pieces and its moves, as numbers of rows.

With K kinds of piece, a *plane* is one of the mover's K, one of the opponent's K, or 2K for none.
An *attacker* is the cheapest kind that attacks a cell, or K for none. A piece's *status* is its
plane, its attacker, and whether it is defended. Weights files depend on all these numberings.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from xq_jax.boards.frames import CLOCK_PLANE, LAST_MOVE_PLANE
from xq_jax.core.move_set import MoveSet
from xq_jax.train.networks.attacks import Army, Sight
from xq_jax.xla.bits import bit, bit_fields, lookup, union
from xq_jax.xla.embedding import lookup_by_row
from xq_jax.xla.kernels import materialise

_MOST_PIECES, _USUAL_REACH = 32, 8
_PLANE, _STATUS, _FOE, _FRIENDS, _IF_EMPTY, _IF_FILLED = bit_fields(4, 8, 3, 7, 4, 4)
"""A cell's word: its piece, the opponent's attacker, a bit for each of the mover's, and the plane
of the dearest victim in each of `Sight.crossings`."""


class Board(NamedTuple):
    """B positions.

    Attributes:
        cells: int32[B, cells], the word of each.
        pieces: int32[64, B], two rows of a `numbered` table for each piece, and 0 for none.
        totals: float32[B, 2K + 12]: how many cells each plane attacks, how safe the kings are, the
            clock, and whether the position has occurred before.
        victims: uint8[K * cells, B], as `Sight.victims`.
    """

    cells: Array
    pieces: Array
    totals: Array
    victims: Array


class Moves(NamedTuple):
    """`[B, M]` each: flat int32 indices that describe M moves in each position.

    Attributes:
        origin: into [cell].
        arrival: into [kind, target].
        departure: into [the piece's status, the move's number at its origin].
        exchange: into [kind, the plane at the target, the opponent's attacker there, whether the
            mover has an attacker of another kind there].
        threat: into [kind, whether the opponent attacks the target, the set of the opponent's
            kinds that it attacks from there]. The piece still counts as standing on its origin.
        vacating: into [plane, plane]: the dearest piece that is attacked across the origin if that
            is empty, and if it is filled.
        blocking: into [whether the opponent attacks the target, plane, plane], the same for the
            target. A capture leaves it filled, so it has no planes.
        checks: bool, whether it seems to give check: by itself, by discovery or as a screen.
    """

    origin: Array
    arrival: Array
    departure: Array
    exchange: Array
    threat: Array
    vacating: Array
    blocking: Array
    checks: Array


def count_statuses(army: Army) -> int:
    """How many statuses a piece may have."""
    return 2 * army.kinds * (army.kinds + 1) * 2


def numbered(by_cell: Array, by_status: Array) -> Array:
    """The table that `Board.pieces` indexes, from `[cells, planes, ...]` and `[statuses, ...]`."""
    return jnp.concatenate([jnp.zeros_like(by_status[:1]), lax.collapse(by_cell, 0, 2), by_status])


def read_board(army: Army, observations: Array, high: np.ndarray) -> Board:
    """Reads uint8[B, ranks, files, planes], whose largest values are `high`."""
    games, ranks, files, _ = observations.shape
    points, no_plane = lax.collapse(observations, 1, 3), 2 * army.kinds
    planes = jnp.full(points.shape[:2], no_plane, np.uint8)
    for plane in range(no_plane):
        planes = jnp.where(points[..., plane] > 0, plane, planes)
    planes = materialise(planes)

    in_lanes = materialise(planes.T)
    sight = Sight(army, in_lanes.reshape(ranks, files, games))
    attacks = lax.collapse(sight.attackers(), 0, 2)
    crossings = [lax.collapse(crossing, 0, 2) for crossing in sight.crossings()]
    victims = lax.collapse(sight.victims(), 1, 3)
    cells = materialise(materialise(_words(army, in_lanes, attacks, crossings)).T)

    occupied = materialise(jax.vmap(_first_true)(planes != no_plane))
    words = materialise(lookup_by_row(cells, occupied))
    rows = occupied * no_plane + _PLANE.read(words), ranks * files * no_plane + _STATUS.read(words)
    pieces = jnp.concatenate([jnp.where(occupied < 0, 0, 1 + row).T for row in rows])

    reaches = (attacks >> np.arange(no_plane, dtype=np.uint16)[:, None, None] & 1).sum(1, np.uint16)
    clock = points[:, 0, CLOCK_PLANE] / np.float32(high[0, 0, CLOCK_PLANE])
    has_recurred = (points[..., LAST_MOVE_PLANE] > 1).any(1)
    safety = _king_safety(army, in_lanes, attacks, crossings, victims)
    totals = jnp.vstack(
        [materialise(reaches) / np.float32(_USUAL_REACH), safety, clock, has_recurred]
    )
    return Board(cells, pieces, totals.T, lax.collapse(victims, 0, 2))


def read_moves(army: Army, board: Board, actions: Array, action_targets: Any) -> Moves:
    """Describes int32[B, M] actions. An illegal one gets some description too."""
    kinds, cells = army.kinds, board.cells.shape[1]
    per_cell = np.int32(len(action_targets) // cells)
    origins, targets = materialise(
        (lax.div(actions, per_cell), lookup(np.maximum(action_targets, 0, dtype=np.int32), actions))
    )
    here, there = materialise([lookup_by_row(board.cells, end) for end in (origins, targets)])
    kind = jnp.minimum(_PLANE.read(here), kinds - 1)
    capture = kind * (2 * kinds + 1) + _PLANE.read(there)
    is_supported = _FRIENDS.read(there) & ~bit(kind) != 0
    arrivals, games = materialise(kind * cells + targets), len(board.cells)
    victims = lookup(
        board.victims.ravel(), arrivals * games + jnp.arange(games, dtype=np.int32)[:, None]
    )
    is_attacked, no_plane, king = _FOE.read(there) < kinds, 2 * kinds, kinds + army.king
    is_quiet, plane_pairs = _PLANE.read(there) == no_plane, (no_plane + 1) ** 2
    across_origin, across_target = (
        _IF_EMPTY.read(end) * (no_plane + 1) + _IF_FILLED.read(end) for end in (here, there)
    )
    discovers, screens = _IF_EMPTY.read(here) == king, is_quiet & (_IF_FILLED.read(there) == king)
    described = (
        _STATUS.read(here) * per_cell + lax.rem(actions, per_cell),
        (capture * (kinds + 1) + _FOE.read(there)) * 2 + is_supported,
        (kind * 2 + is_attacked) * 2**kinds + victims,
        across_origin,
        is_attacked * plane_pairs + jnp.where(is_quiet, across_target, plane_pairs - 1),
        (victims & 1 << army.king != 0) | discovers | screens,
    )
    return Moves(origins, arrivals, *materialise(described))


def _king_safety(
    army: Army, planes: Array, attacks: Array, crossings: list[Array], victims: Array
) -> Array:
    """float32[10, B]: counts of cells, from arrays `[cells, B]` and victims `[kinds, cells, B]`.

    For each king: the cells beside it that are attacked, those it can flee to, and those whose
    emptying or filling would check it. Then the mover's cells to check from, and the safe ones.
    """
    is_held = planes < army.kinds, (planes >= army.kinds) & (planes < 2 * army.kinds)
    own, foes = (attacks & side != 0 for side in army.sides(2**army.kinds - 1))
    flags = []
    for king, is_taken, is_attacked in zip(
        army.sides(1 << army.king), is_held, (foes, own), strict=True
    ):
        is_beside = attacks & king != 0
        flags += [is_beside & is_attacked, is_beside & ~is_attacked & ~is_taken]
        flags += [crossing & king != 0 for crossing in crossings]
    can_check = ~is_held[0] & union(
        (attacks & 1 << kind != 0) & (victims[kind] & 1 << army.king != 0)
        for kind in range(army.kinds)
    )
    flags += [can_check, can_check & ~foes]
    counts = materialise(jnp.stack(materialise(flags)).sum(1, np.uint8))
    return jnp.minimum(counts, 3) / np.float32(2)


def _words(army: Army, planes: Array, attacks: Array, crossings: list[Array]) -> Array:
    """The words of cells, from their planes and their plane sets."""

    def dearest(plane_set: Array) -> Array:
        found = jnp.full_like(plane_set, 2 * army.kinds)
        for kind in reversed(army.dearest_first):
            # No legal move exposes the mover's own king.
            for plane in (kind, kind + army.kinds)[kind == army.king :]:
                found = jnp.where(plane_set & 1 << plane, plane, found)
        return found

    def cheapest(kind_set: Array) -> Array:
        found = jnp.full_like(kind_set, army.kinds)
        for kind in army.dearest_first:
            found = jnp.where(kind_set & 1 << kind, kind, found)
        return found

    friends, foes, is_own = attacks % 2**army.kinds, attacks >> army.kinds, planes < army.kinds
    attacker = cheapest(jnp.where(is_own, foes, friends))
    status = (planes * (army.kinds + 1) + attacker) * 2 + (jnp.where(is_own, friends, foes) != 0)
    return (
        _PLANE.write(planes)
        | _STATUS.write(status)
        | _FOE.write(cheapest(foes))
        | _FRIENDS.write(friends)
        | _IF_EMPTY.write(dearest(crossings[0]))
        | _IF_FILLED.write(dearest(crossings[1]))
    )


def _first_true(flags: Array) -> Array:
    """int32[32]: where the flags are true, and then -1."""
    return MoveSet.from_mask(flags).nth(jnp.arange(_MOST_PIECES, dtype=np.int32))
