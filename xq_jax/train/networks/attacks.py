"""Which pieces attack each cell of a Xiangqi or chess board, as features for a network.

A piece attacks the cells where it could capture, whatever stands there. Pins and checks count for
nothing. A *plane set* is a uint16 with a bit for each of an observation's piece planes.
"""

import functools
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from xq_jax.chess import board as chess
from xq_jax.chess.game import VALUES as CHESS_VALUES
from xq_jax.chess.game import Chess
from xq_jax.core.env import Env
from xq_jax.xiangqi import board as xiangqi
from xq_jax.xiangqi.actions import DIAGONALS, HORSE_LEAPS
from xq_jax.xiangqi.game import VALUES as XIANGQI_VALUES
from xq_jax.xiangqi.game import Xiangqi
from xq_jax.xla.bits import bit, union
from xq_jax.xla.kernels import materialise

type Step = tuple[int, int]
"""Ranks forward, and files."""

_STRAIGHTS = (1, 0), (-1, 0), (0, 1), (0, -1)


class Leap(NamedTuple):
    """An attack at a fixed step, from the cells `origins` and unless a piece is on `blocker`."""

    kind: int
    step: Step
    origins: np.ndarray | bool = True
    blocker: Step | None = None


class Slide(NamedTuple):
    """An attack along a line, over so many screens: none, or a cannon's one."""

    kind: int
    step: Step
    screens: int = 0


class Army(NamedTuple):
    """How the mover's pieces attack. The opponent's do the same from the other end of the board.

    Attributes:
        values: by kind, in soldiers or pawns. That of a general or a king is 0.
    """

    values: np.ndarray
    leaps: list[Leap]
    slides: list[Slide]

    @property
    def kinds(self) -> int:
        """How many kinds of piece a side has."""
        return len(self.values)

    @property
    def dearest_first(self) -> list[int]:
        """The kinds, from the general or the king down."""
        return sorted(range(self.kinds), key=lambda kind: -(self.values[kind] or np.inf))

    @property
    def king(self) -> int:
        """The kind of the general or the king."""
        return self.dearest_first[0]

    def sides(self, kinds: int) -> tuple[np.uint16, np.uint16]:
        """A set of kinds as two plane sets: the mover's, and the opponent's."""
        return np.uint16(kinds), np.uint16(kinds << self.kinds)


def army_of(env: Env) -> Army | None:
    """The pieces of Xiangqi or chess, or None for another game."""
    if isinstance(env.game, Xiangqi):
        return _xiangqi()
    return _chess() if isinstance(env.game, Chess) else None


class Sight:
    """What can be seen from each cell of B boards.

    Args:
        planes: uint8[ranks, files, B], the plane of each cell's piece, or one past them for none.
    """

    def __init__(self, army: Army, planes: Array) -> None:
        self._army, self._shape, self._reach = army, planes.shape[:2], max(planes.shape[:2]) - 1
        pieces = jnp.where(planes < 2 * army.kinds, bit(planes.astype(np.uint16)), 0)
        self._padded = materialise(jnp.pad(pieces, [(self._reach, self._reach)] * 2 + [(0, 0)]))
        # The plane sets of the first piece along each line from each cell, and of the second.
        self._lines = {step: self._along(step) for step in {slide.step for slide in army.slides}}

    def attackers(self) -> Array:
        """Plane sets [ranks, files, B]: who attacks each cell."""
        leaping: dict[tuple[Step, Step | None], np.ndarray] = {}
        sliding: dict[Step, np.ndarray] = {}
        for first_plane, forward in (0, 1), (self._army.kinds, -1):
            for kind, (rank, file), origins, blocker in self._army.leaps:
                # Both steps are taken from the target.
                to_blocker = blocker and (forward * (blocker[0] - rank), blocker[1] - file)
                way = (-forward * rank, -file), to_blocker
                targets = np.roll(np.broadcast_to(origins, self._shape), (rank, file), (0, 1))
                leaping[way] = leaping.get(way, 0) | targets[::forward] << first_plane + kind
            for kind, step, screens in self._army.slides:
                sliding.setdefault(step, np.zeros(2, np.uint16))[screens] |= 1 << first_plane + kind

        found = [
            self._at(*way) & leapers[..., None].astype(np.uint16)
            for way, leapers in leaping.items()
        ]
        for step, sliders in sliding.items():
            found += [seen & who for seen, who in zip(self._lines[step], sliders, strict=True)]
        return materialise(union(found))

    def victims(self) -> Array:
        """uint8[kinds, ranks, files, B]: the set of the opponent's kinds that each of the mover's
        would attack, if it were put on each cell."""
        army = self._army
        found: list[list[Array]] = [[] for _ in range(army.kinds)]
        for kind, step, origins, blocker in army.leaps:
            found[kind].append(
                jnp.where(np.asarray(origins)[..., None], self._at(step, blocker), 0)
            )
        for kind, step, screens in army.slides:
            found[kind].append(self._lines[step][screens])
        by_kind = [(union(seen) >> army.kinds).astype(np.uint8) for seen in found]
        return materialise(jnp.stack(materialise(by_kind)))

    def crossings(self) -> tuple[Array, Array]:
        """Plane sets [ranks, files, B]: the pieces that an enemy attacks across each cell if it is
        empty, and those if it is filled. The first need a clear way, and the second a screen."""
        army, nobody = self._army, jnp.zeros_like(self._at((0, 0)))
        own, foes = army.sides(2**army.kinds - 1)

        def attacked(kind: int, near: Array, far: Array) -> Array:
            """The far piece, if the near one is of this kind and its enemy."""
            mine, theirs = army.sides(1 << kind)
            return far & (jnp.where(near & mine, foes, 0) | jnp.where(near & theirs, own, 0))

        if_empty, if_filled = [nobody], [nobody]
        for kind, (rank, file), screens in army.slides:
            behind, ahead = self._lines[-rank, -file], self._lines[rank, file]
            if_empty += [attacked(kind, behind[n], ahead[screens - n]) for n in range(screens + 1)]
            if screens:
                if_filled.append(attacked(kind, behind[0], ahead[0]))
        for kind, (rank, file), _, leg in army.leaps:
            if leg and abs(rank) != abs(file):  # a horse, whose leaps are alike for both sides
                near, far = self._at((-leg[0], -leg[1])), self._at((rank - leg[0], file - leg[1]))
                if_empty.append(attacked(kind, near, far))
        return materialise((union(if_empty), union(if_filled)))

    def _at(self, step: Step, blocker: Step | None = None) -> Array:
        """The plane set of the piece a step away from each cell, unless one is in the way."""
        (rank, file), (ranks, files) = step, self._shape
        seen = self._padded[self._reach + rank :, self._reach + file :][:ranks, :files]
        return jnp.where(self._at(blocker), 0, seen) if blocker else seen

    def _along(self, step: Step) -> tuple[Array, Array]:
        """The plane sets of the first piece along a line from each cell, and of the second."""
        first = second = jnp.zeros_like(self._at(step))
        for distance in range(self._reach, 0, -1):
            nearer = self._at((step[0] * distance, step[1] * distance))
            first, second = jnp.where(nearer, nearer, first), jnp.where(nearer, first, second)
        return materialise((first, second))


@functools.cache
def _xiangqi() -> Army:
    kind = xiangqi.Kind
    territory = xiangqi.TERRITORY.reshape(-1, xiangqi.RANKS, xiangqi.FILES)

    def confined(kind: int, rank: int, file: int) -> Leap:
        """A leap that stays in the piece's territory. A long one has a leg or an eye."""
        blocker = int(rank / 2), int(file / 2)
        origins = np.roll(territory[kind], (-rank, -file), (0, 1))
        return Leap(kind, (rank, file), origins, blocker if any(blocker) else None)

    across_the_river = np.arange(xiangqi.RANKS)[:, None] >= xiangqi.RIVER
    return Army(
        XIANGQI_VALUES,
        [
            *(confined(kind.GENERAL, *step) for step in _STRAIGHTS),
            *(confined(kind.ADVISOR, *step) for step in DIAGONALS),
            *(confined(kind.ELEPHANT, 2 * rank, 2 * file) for rank, file in DIAGONALS),
            *(confined(kind.HORSE, *step) for step in HORSE_LEAPS),
            Leap(kind.SOLDIER, (1, 0)),
            *(Leap(kind.SOLDIER, (0, file), across_the_river) for file in (1, -1)),
        ],
        [
            *(Slide(kind.CHARIOT, step) for step in _STRAIGHTS),
            *(Slide(kind.CANNON, step, screens=1) for step in _STRAIGHTS),
        ],
    )


@functools.cache
def _chess() -> Army:
    kind = chess.Kind
    return Army(
        CHESS_VALUES,
        [
            *(Leap(kind.PAWN, (1, file)) for file in (1, -1)),
            *(Leap(kind.KNIGHT, step) for step in chess.KNIGHT_LEAPS),
            *(Leap(kind.KING, step) for step in chess.DIRECTIONS),
        ],
        [
            *(Slide(kind.ROOK, step) for step in _STRAIGHTS),
            *(Slide(kind.BISHOP, step) for step in DIAGONALS),
            *(Slide(kind.QUEEN, step) for step in chess.DIRECTIONS),
        ],
    )
