"""Chess behind the `Game` interface."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from xq_jax.boards import frames
from xq_jax.chess import fen_arrays, san
from xq_jax.chess import text as chess_text
from xq_jax.chess.bitboards import ROWS_A_PIECE, first_row
from xq_jax.chess.board import ACTION_TARGETS, MOVER, NUM_ACTIONS, OFF_BOARD, SIDE, SIDE_NAMES, Kind
from xq_jax.chess.position import (
    Position,
    Setup,
    begin,
    frames_of,
    play,
    squares_of,
    victims,
)
from xq_jax.chess.referee import ChessReferee
from xq_jax.core.errors import IllegalMoveError
from xq_jax.core.game import Game
from xq_jax.core.move_set import MoveSet, holds
from xq_jax.core.outcome import EndReason, Outcome
from xq_jax.utils.checks import check_count, check_flag
from xq_jax.xla.bits import WORD_BITS, lookup
from xq_jax.xla.trees import stack, take

_STORED_HISTORY = "last_move", "repetitions", "keys", "earlier"
VALUES = np.array([1, 3, 3, 5, 9, 0], np.float32)
"""By `Kind`."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class Chess(Game[Setup, Position]):
    """The rules of chess.

    Attributes:
        history: the positions in an observation, the present one included.
        adjudicate: if false, only mate and stalemate end a game.
        claim_draw: if false, a draw takes five occurrences or 75 moves, not three or fifty.
    """

    history: int = 1
    adjudicate: bool = True
    claim_draw: bool = True

    num_actions = NUM_ACTIONS
    # No position that a game can reach has more than 218.
    max_moves = 256
    action_targets = ACTION_TARGETS
    player_names = SIDE_NAMES
    move_styles = ("uci", "san")

    def __post_init__(self) -> None:
        check_count("history", self.history, most=frames.MAX_HISTORY)
        check_flag("adjudicate", self.adjudicate)
        check_flag("claim_draw", self.claim_draw)

    def begin(self, setup: Setup) -> Position:
        return begin(setup, self.history, self.clock_limit)

    def play(self, position: Position, action: Array) -> Position:
        frames.check_history(position.earlier, self.history)
        return play(position, action, self.clock_limit)

    def judge(self, position: Position, just_played: Array | None) -> Outcome:
        outcome = Outcome.of(EndReason.ONGOING)
        if self.adjudicate:
            for condition, reason in (
                (position.repetitions >= (2 if self.claim_draw else 4), EndReason.REPETITION),
                (position.setup.clock >= self.clock_limit, EndReason.FIFTY_MOVE_RULE),
                (_no_mate_is_possible(position.setup), EndReason.INSUFFICIENT_MATERIAL),
            ):
                outcome = outcome.unless(condition, Outcome.of(reason))
        mate = Outcome.of(EndReason.CHECKMATE, 1 - self.player(position))
        stuck = Outcome.of(EndReason.STALEMATE).unless(position.in_check, mate)
        return outcome.unless((position.words != 0).sum(dtype=np.int32) == 0, stuck)

    def player(self, position: Position) -> Array:
        return position.setup.ply & 1

    def moves(self, position: Position) -> MoveSet:
        rows = _first_rows(position)
        # Neighbours share words, but no bits. A captured piece's four lie past the end.
        size, four_words = NUM_ACTIONS // WORD_BITS, lax.ScatterDimensionNumbers((1,), (), (0,))
        packed = jnp.zeros(size + ROWS_A_PIECE, np.int32)
        packed = lax.scatter_add(packed, rows, position.words, four_words)[:size]
        return MoveSet(position.words.ravel(), _starts(rows).ravel(), packed)

    def packed_observation(self, position: Position) -> Array:
        frames.check_history(position.earlier, self.history)
        return frames_of(position, self.clock_limit)

    def unpack_observation(self, packed: Array) -> Array:
        return frames.planes(packed, SIDE, SIDE)

    def capture_value(self, position: Position, action: Array) -> Array:
        origin, target, _ = squares_of(action)
        setup = position.setup
        return jnp.where(victims(setup, origin, target), lookup(VALUES, setup.kinds), 0).sum()

    def save(self, position: Position) -> Any:
        history = {name: getattr(position, name) for name in _STORED_HISTORY}
        return {"setup": position.setup, **history}

    def restore(self, stored: Any, step_count: Array) -> Position:
        return self.begin(stored["setup"])._replace(
            **{name: stored[name] for name in _STORED_HISTORY}
        )

    @property
    def start(self) -> Setup:
        return chess_text.parse_fen(chess_text.START_FEN)

    @property
    def observation_high(self) -> np.ndarray:
        return np.tile(frames.largest_values(self.clock_limit), (SIDE, SIDE, self.history))

    @property
    def plane_names(self) -> tuple[str, ...]:
        return frames.plane_names(Kind, self.history, "en passant", "castling rooks")

    def turn_observation(self, observation: np.ndarray) -> np.ndarray:
        return frames.swap_planes(observation[::-1], len(Kind))

    def parse_fen(self, text: str) -> Setup:
        setup = chess_text.parse_fen(text)
        chess_text.check_waiting_side(setup)
        return setup

    def parse_fens(self, texts: Sequence[str]) -> tuple[Setup, np.ndarray]:
        return fen_arrays.parse(texts)

    def setup(self, position: Position) -> Setup:
        return Setup(*jax.device_get(position.setup))

    def format_fen(self, setup: Setup) -> str:
        return chess_text.format_fen(setup)

    def format_fens(self, setups: Setup) -> list[str]:
        return fen_arrays.write(setups)

    def parse_move(self, position: Position, text: str, style: str | None) -> list[int]:
        if _is_san(text, style):
            return san.spelled_actions(san.Board(*position[:3]), text)
        starts = _starts(_first_rows(position))
        actions = chess_text.spelled_actions(position.setup, text)
        return [action for action in actions if holds(position.words, starts, action)]

    def format_move(self, position: Position, action: int, style: str) -> str:
        move = chess_text.format_move(position.setup, action)
        if style == "uci":
            return move
        if not self.parse_move(position, move, "uci"):
            raise IllegalMoveError(
                f"{move} is illegal here, and only UCI can spell an illegal move"
            )
        after = san.boards_after(stack([position.setup]), np.array([action], np.int32))
        return san.write(san.Board(*position[:3]), action, take(jax.device_get(after), 0))

    def explain_action(self, position: Position, action: int) -> str | None:
        return ChessReferee.of(position).explain_action(action)

    def explain_text(self, position: Position, text: str, style: str | None) -> str | None:
        return None if _is_san(text, style) else ChessReferee.of(position).explain_text(text)

    def draw(self, position: Position) -> str:
        return chess_text.draw(position.setup)

    @property
    def clock_limit(self) -> int:
        """The plies without a capture or a pawn move that draw the game."""
        return 100 if self.claim_draw else 150


def _is_san(text: str, style: str | None) -> bool:
    return style == "san" or (style is None and not chess_text.is_uci(text))


def _first_rows(position: Position) -> Array:
    """int32[16, 1]: where each of the mover's pieces' words lie in a packed mask."""
    return first_row(position.setup.pieces[MOVER].astype(np.int32))[:, None]


def _starts(first_rows: Array) -> Array:
    """int32[16, 4]: the first action of each word."""
    return WORD_BITS * (first_rows + np.arange(ROWS_A_PIECE, dtype=np.int32))


def _no_mate_is_possible(setup: Setup) -> Array:
    """Besides the kings there is one knight, or only bishops, all on squares of one colour."""

    def count(condition: Array) -> Array:
        return (condition & (setup.pieces != OFF_BOARD)).sum(dtype=np.int32)

    is_bishop = setup.kinds == Kind.BISHOP.value
    is_dark = (setup.pieces ^ setup.pieces >> 3) & 1 == 0
    others = count(setup.kinds != Kind.KING.value)
    one_colour = (count(is_bishop & is_dark) == others) | (count(is_bishop & ~is_dark) == others)
    return one_colour | ((others == 1) & (count(setup.kinds == Kind.KNIGHT.value) == 1))
