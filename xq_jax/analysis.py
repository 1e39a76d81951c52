"""What a player thinks of a position, and of a whole game. docs/players.md is the manual."""

import dataclasses
import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from xq_jax.core.env import Env
from xq_jax.core.move_set import NO_ACTION
from xq_jax.core.replaying import playable, replayed
from xq_jax.core.state import State, on_host
from xq_jax.players import Player
from xq_jax.records import Record
from xq_jax.utils.checks import check_count
from xq_jax.xla.kernels import on_cpu
from xq_jax.xla.trees import stack

MAX_LINE = 200
_LEAST_MISTAKE = 0.15
_CPU_GROUP, _ACCELERATOR_GROUP = 32, 1024
"""The positions that are judged between two reports of progress."""

type Progress = Callable[[int, int], object]
"""Gets how many positions have been judged, and how many there are in all."""


class Candidate(NamedTuple):
    """A move, its value from -1 to 1 for the side that makes it, and the line that it begins."""

    action: int
    value: float
    line: list[str]

    @property
    def move(self) -> str:
        """The move as text."""
        return self.line[0]


class Mistake(NamedTuple):
    """A move that lost value.

    Attributes:
        ply: counted from 1.
        better: the player's own choice.
        loss: how far the value fell for the side that moved, up to 2.
    """

    ply: int
    move: str
    better: str
    loss: float


@dataclasses.dataclass(frozen=True)
class Review:
    """A game as a player sees it.

    Attributes:
        values: float32[plies + 1], from -1 to 1 for the first player: at the start, and after each
            move.
        mistakes: the worst, in the order of the game.
    """

    moves: list[str]
    values: np.ndarray
    mistakes: list[Mistake]


def analyse_position(
    env: Env,
    player: Player,
    state: State,
    *,
    moves: int = 5,
    plies: int = 8,
    style: str | None = None,
    on_progress: Progress = lambda *_: None,
) -> list[Candidate]:
    """The best moves, the best first. The player judges the position after each legal move.

    Args:
        plies: the length of each line, which the player makes by playing both sides.
        style: the notation of the lines.
    """
    check_count("moves", moves)
    check_count("plies", plies, most=MAX_LINE)
    state = playable(on_host(state))
    if state.done:
        raise ValueError(f"there is no move to analyse: {env.status(state)}")
    legal = np.sort(env.legal_actions(state))
    actions = legal[legal != NO_ACTION].tolist()
    reached = [on_host(env.step(state, action)) for action in actions]
    total = len(actions) + min(moves, len(actions)) * max(plies - 2, 0)
    judge = _Judge(player, total, on_progress)
    replies, values = judge(reached, int(state.current_player))
    mates = [bool(after.winner == state.current_player) for after in reached]
    best = sorted(range(len(actions)), key=lambda i: (-values[i], not mates[i]))[:moves]

    lines = [[env.format_move(state, actions[i], style)] for i in best]
    ends, replies = [reached[i] for i in best], replies[best]
    for ply in range(1, plies):
        for i in np.flatnonzero(replies != NO_ACTION):
            lines[i].append(env.format_move(ends[i], replies[i], style))
            ends[i] = on_host(env.step(ends[i], replies[i]))
        if ply + 1 < plies:
            replies, _ = judge(ends, 0)
    return [
        Candidate(actions[i], float(values[i]), line) for i, line in zip(best, lines, strict=True)
    ]


def analyse_game(
    env: Env,
    player: Player,
    record: Record | Any,
    *,
    mistakes: int = 5,
    style: str | None = None,
    on_progress: Progress = lambda *_: None,
) -> Review:
    """The value after each ply, and up to so many of the worst moves.

    Args:
        record: a `Record` or an `xq_viz.Line`. It may play on past a repetition or a draw.
    """
    check_count("mistakes", mistakes, least=0)
    if isinstance(record, Record):
        start, played = env.from_fen(record.fen), record.moves
    else:
        start, played = record.states[0], record.actions
    steps = list(replayed(env, start, played))
    states = [on_host(start), *(state for _, state in steps)]
    states[:-1] = map(playable, states[:-1])
    choices, values = _Judge(player, len(states), on_progress)(states, 0)

    def text(ply: int, action: int) -> str:
        is_legal = states[ply + 1].step_count > states[ply].step_count or action == choices[ply]
        return env.format_move(states[ply], action, style) if is_legal else f"action {action}"

    moves = [text(ply, action) for ply, (action, _) in enumerate(steps)]
    losses = np.diff(values) * [2 * int(state.current_player) - 1 for state in states[:-1]]
    # A fall after the player's own choice shows only that it had not seen far enough.
    bad = [i for i, (action, _) in enumerate(steps) if choices[i] != action]
    worst = sorted((i for i in bad if losses[i] >= _LEAST_MISTAKE), key=lambda i: -losses[i])
    found = (Mistake(i + 1, moves[i], text(i, choices[i]), float(losses[i])) for i in worst)
    return Review(moves, values, sorted(list(found)[:mistakes]))


class _Judge:
    """`_judge` on a group of positions at a time, with a report after each."""

    def __init__(self, player: Player, total: int, on_progress: Progress) -> None:
        self._player, self._done, self._total, self._on_progress = player, 0, total, on_progress
        on_progress(0, total)

    def __call__(self, states: Sequence[State], side: int) -> tuple[np.ndarray, np.ndarray]:
        parts, size = [], _CPU_GROUP if on_cpu() else _ACCELERATOR_GROUP
        for group in itertools.batched(states, size, strict=False):
            parts.append(_judge(self._player, jax.random.key(0), group, side))
            self._done += len(group)
            self._on_progress(self._done, self._total)
        actions, values = map(np.concatenate, zip(*parts, strict=True))
        return actions, values


def _judge(
    player: Player, key: Array, states: Sequence[State], side: int
) -> tuple[np.ndarray, np.ndarray]:
    """The player's action in each state, and its value or the result, for one side."""
    actions = np.full(len(states), NO_ACTION, np.int32)
    values = np.array(
        [(s.winner == side) * 1.0 - (s.winner == 1 - side) for s in states], np.float32
    )
    if live := [i for i, state in enumerate(states) if not state.done]:
        batch = stack(states[i] for i in live)
        decision = player.decide(key, batch)
        if decision.value is None:
            raise ValueError(
                "this player has no values: analyse with alphabeta, a run or an engine"
            )
        actions[live] = decision.action
        values[live] = np.where(batch.current_player == side, decision.value, -decision.value) + 0
    return actions, values
