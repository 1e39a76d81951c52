"""TicTacToe on a board of any size, where a whole row, column or diagonal wins.

An action is `size * row + column`. As text, rows count from 1 at the bottom and columns from `a`.
"""

import dataclasses
import re
import string
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from xq_jax.boards import fen_text
from xq_jax.core.errors import FenError, MalformedMoveError, quote
from xq_jax.core.game import Game
from xq_jax.core.move_set import MoveSet
from xq_jax.core.outcome import EndReason, Outcome
from xq_jax.utils.checks import check_count
from xq_jax.xla.bits import WORD_BITS, bit, has_bit, intersection, pack_table

_MARKS = "xo"
_MOVE = re.compile(r"([a-z])([0-9]{1,2})")


class Position(NamedTuple):
    """A setup too, since there is no history. A cell's bit is its action's.

    Attributes:
        own, other: int32[words], the cells of the side to move, and of its opponent.
        player: int32.
    """

    own: Array
    other: Array
    player: Array


@dataclasses.dataclass(frozen=True, kw_only=True)
class TicTacToe(Game[Position, Position]):
    """The rules of TicTacToe.

    Attributes:
        size: the board's side.
    """

    size: int = 3

    player_names = ("X", "O")
    move_styles = ("coordinates",)
    plane_names = ("own marks", "opponent's marks")

    def __post_init__(self) -> None:
        check_count("size", self.size, most=len(string.ascii_lowercase))

    @property
    def num_actions(self) -> int:
        return self.size**2

    def begin(self, setup: Position) -> Position:
        return Position(*map(jnp.asarray, setup))

    def play(self, position: Position, action: Array) -> Position:
        return Position(
            position.other, position.own | bit(action - self._starts), 1 - position.player
        )

    def judge(self, position: Position, just_played: Array | None) -> Outcome:
        full = intersection(self.moves(position).words == 0)
        outcome = Outcome.of(EndReason.ONGOING).unless(full, Outcome.of(EndReason.FULL_BOARD))
        won = Outcome.of(EndReason.LINE, 1 - position.player)
        return outcome.unless(jnp.asarray(self._has_line(position.other)), won)

    def player(self, position: Position) -> Array:
        return position.player

    def moves(self, position: Position) -> MoveSet:
        empty = ~(position.own | position.other) & pack_table(np.ones(self.num_actions, bool))
        return MoveSet(empty, jnp.asarray(self._starts), empty)

    def packed_observation(self, position: Position) -> Array:
        return jnp.stack([position.own, position.other])

    def unpack_observation(self, packed: Array) -> Array:
        word, index = divmod(self._grid[..., None], WORD_BITS)
        words = jnp.where(np.arange(2) == 0, packed[0][word], packed[1][word])
        return jnp.asarray(has_bit(words, index), np.uint8)

    @property
    def start(self) -> Position:
        return self.parse_fen("startpos")

    @property
    def observation_high(self) -> np.ndarray:
        return np.ones((self.size, self.size, 2), np.uint8)

    @property
    def action_targets(self) -> np.ndarray:
        return self._grid.ravel()

    @property
    def mirrored_actions(self) -> np.ndarray:
        return self._grid[:, ::-1].ravel()

    def turn_observation(self, observation: np.ndarray) -> np.ndarray:
        return observation[..., ::-1].copy()

    def parse_fen(self, text: str) -> Position:
        return fen_text.parse(text, "/".join(["." * self.size] * self.size), self._read_fields)

    def setup(self, position: Position) -> Position:
        return Position(*map(np.asarray, position))  # type: ignore[arg-type]

    def format_fen(self, setup: Position) -> str:
        return f"{'/'.join(map(''.join, self._rows(setup)))} {_MARKS[setup.player]}"

    def parse_move(self, position: Position, text: str, style: str | None) -> list[int]:
        action = self._spelled_action(text)
        return [] if action is None or self.explain_action(position, action) else [action]

    def explain_action(self, position: Position, action: int) -> str | None:
        mark, cell = self._rows(position).flat[action], self.format_move(position, action, "")
        return None if mark == fen_text.EMPTY else f"{cell} is taken by {mark}"

    def explain_text(self, position: Position, text: str, style: str | None) -> str | None:
        action = self._spelled_action(text)
        return "it is off the board" if action is None else self.explain_action(position, action)

    def format_move(self, position: Position, action: int, style: str) -> str:
        return self.cell_name(action)

    def cell_name(self, action: int) -> str:
        """An action as text, such as "b2", which is the same in every position."""
        row, column = divmod(action, self.size)
        return f"{string.ascii_lowercase[column]}{self.size - row}"

    def draw(self, position: Position) -> str:
        names = range(1, self.size + 1), string.ascii_lowercase[: self.size]
        return "\n".join(fen_text.draw(self._rows(position), *names))

    @property
    def _grid(self) -> np.ndarray:
        return np.arange(self.num_actions, dtype=np.int32).reshape(self.size, self.size)

    @property
    def _starts(self) -> np.ndarray:
        return np.arange(0, self.num_actions, WORD_BITS, dtype=np.int32)

    def _spelled_action(self, text: str) -> int | None:
        """The action of a cell's name, or None if the board has no such cell."""
        match = _MOVE.fullmatch(text.strip().lower())
        if not match:
            raise MalformedMoveError(
                f"{quote(text)} is no move: write a column and a row, as in b2"
            )
        column, row = string.ascii_lowercase.index(match[1]), self.size - int(match[2])
        return self.size * row + column if 0 <= row < self.size and column < self.size else None

    def _has_line(self, marks: Array | np.ndarray) -> Array | np.ndarray:
        grid = self._grid
        lines = [*grid, *grid.T, grid.diagonal(), grid[::-1].diagonal()]
        masks = np.stack([pack_table(np.isin(grid.ravel(), line)) for line in lines])
        return (marks & masks == masks).all(1).any()

    def _rows(self, position: Position) -> np.ndarray:
        """str[size, size], the top row first."""
        own, other = (
            np.unpackbits(np.array(words, "<i4").view(np.uint8), bitorder="little")[self._grid]
            for words in (position.own, position.other)
        )
        marks = _MARKS.upper()
        marks = fen_text.EMPTY + marks[position.player] + marks[1 - position.player]
        return np.asarray(np.take(list(marks), own + 2 * other))

    def _read_fields(self, fields: list[str]) -> Position:
        rows = fields[0].lower().split("/")
        if len(rows) != self.size or not all(
            re.fullmatch(f"[xo.]{{{self.size}}}", r) for r in rows
        ):
            raise FenError(f"the board needs {self.size} rows of {self.size} cells: X, O or '.'")
        cells = np.array([list(row) for row in rows])
        player = int((cells == "x").sum() - (cells == "o").sum())
        if player not in (0, 1):
            raise FenError("X moves first, so it has as many marks as O, or one more")
        if [field.lower() for field in fields[1:]] not in ([], [_MARKS[player]]):
            raise FenError(
                f"it is {self.player_names[player]}'s turn, so only {_MARKS[player]} may follow"
            )
        own, other = (pack_table(cells.ravel() == _MARKS[side]) for side in (player, 1 - player))
        if self._has_line(own):
            raise FenError(f"{self.player_names[1 - player]} has moved after losing")
        return Position(own, other, np.int32(player))  # type: ignore[arg-type]
