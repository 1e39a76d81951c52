"""Finding the games of a rollout. `T` is its plies, and `B` its boards."""

import copy
import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from xq_jax import EndReason, Env, Ply, State, Transition
from xq_jax.core.outcome import NO_WINNER
from xq_jax.core.rollout import plies_of
from xq_jax.core.state import on_host
from xq_jax.core.wrappers import StartPositions
from xq_jax.utils.checks import check_choice, check_count
from xq_jax.xla.trees import take, unstack
from xq_viz.line import DOUBT, Line
from xq_viz.replaying import fitting_starts, replay_all

type Reason = EndReason | int | str

_REASONS = {reason.label: reason for reason in EndReason}


class _Span(NamedTuple):
    """Where one game lies in a rollout's record."""

    board: int
    first: int
    end: int

    def of[Tree](self, record: Tree) -> Tree:
        return take(record, (slice(self.first, self.end), self.board))


def games_of(
    env: Env,
    starts: State | Transition,
    plies: Ply | None = None,
    *,
    reason: Reason | Iterable[Reason] | None = None,
    winner: int | str | None = None,
    board: int | None = None,
    key: Array | None = None,
) -> list[Line]:
    """The games of a rollout, board by board. Those that it cut short are `ONGOING`.

    Args:
        starts, plies: the states [B] that it began from and its default record [T, B], or only its
            `Transition`s.
        reason: keeps the games with this `EndReason` or label, or with any of several.
        winner: keeps those that this player has won, by number or name; -1 or "draw" for the draws.
        board: keeps one board's.
        key: the rollout's, which tells the start position that each reset drew. Without it, that is
            the one which the game's moves fit. If several do, the game's title says so.
    """
    record = plies_of(starts, plies)
    spans = _spans(record, _is_wanted(env, record, reason, winner), board)
    return _lines(env, starts, record, spans, key)


def games_of_board(
    env: Env, starts: State | Transition, plies: Ply | None, board: int
) -> Iterator[Line]:
    """One board's games. The first comes before the search for the others' start positions."""
    record = plies_of(starts, plies)
    spans = _spans(record, _is_wanted(env, record, None, None), board)
    for some in spans[:1], spans[1:]:
        yield from _lines(env, starts, record, some, None)


def _lines(
    env: Env, starts: State | Transition, record: Ply, spans: list[_Span], key: Array | None
) -> list[Line]:
    if isinstance(starts, Transition):
        steps = jax.device_get(starts._replace(extras=None))
        lines = [_from_transitions(env, span.of(steps)) for span in spans]
    else:
        games = [span.of(record) for span in spans]
        firsts = _first_states(env, jax.device_get(starts), record, spans, key)
        lines = replay_all(env, [states[0] for states in firsts], games)
        for number, count in enumerate(map(len, firsts)):
            if count > 1:
                doubt = f"one of {count} start positions that fit: give games_of the rollout's key"
                lines[number] = copy.replace(lines[number], tags={DOUBT: doubt})
    return [
        copy.replace(line, board=span.board, offset=span.first)
        for line, span in zip(lines, spans, strict=True)
    ]


def _is_wanted(env: Env, record: Ply, reason: Any, winner: int | str | None) -> np.ndarray:
    """bool[T, B]: whether a game that stops at each ply matches."""
    wanted = np.ones(record.action.shape, bool)
    if reason is not None:
        reasons = np.ravel(reason).tolist() if hasattr(reason, "shape") else reason
        reasons = [reasons] if isinstance(reasons, str | int) else reasons
        wanted &= np.isin(record.end_reason, [*map(_reason, reasons)])
    if isinstance(winner, str):
        names = ["draw", *(name.lower() for name in env.game.player_names)]
        check_choice("winner", winner.lower(), names)
        winner = names.index(winner.lower()) + NO_WINNER
    if winner is not None:
        check_count("winner", np.asarray(winner).tolist(), least=NO_WINNER, most=1)
        has_result = ~np.isin(record.end_reason, (EndReason.ONGOING, EndReason.MAX_PLIES))
        wanted &= has_result & (record.winner == int(winner))
    return wanted


def _reason(reason: Reason) -> EndReason:
    if not isinstance(reason, str):
        return EndReason(int(reason))
    label = reason.lower().replace("_", " ")
    check_choice("end reason", label, list(_REASONS))
    return _REASONS[label]


def _spans(record: Ply, wanted: np.ndarray, board: int | None) -> list[_Span]:
    stops = np.asarray(record.end_reason != EndReason.ONGOING)
    stops[-1:] = True
    boards: Iterable[int] = range(stops.shape[1])
    if board is not None:
        check_count("board", np.asarray(board).tolist(), least=0, most=stops.shape[1] - 1)
        boards = [int(board)]
    return [
        _Span(board, first, end)
        for board in boards
        for first, end in itertools.pairwise([0, *(np.flatnonzero(stops[:, board]) + 1).tolist()])
        if wanted[end - 1, board]
    ]


def _from_transitions(env: Env, steps: Transition) -> Line:
    return Line(env, (take(steps.state, 0), *unstack(steps.reached)), tuple(steps.action.tolist()))


def _first_states(
    env: Env, starts: State, record: Ply, spans: list[_Span], key: Array | None
) -> list[list[State]]:
    """For each game, the states that it can have begun with."""
    later = [span for span in spans if span.first]
    if env.starts is None or not later:
        drawn = [[on_host(env.reset())]] * len(later)
    elif key is not None:
        keys = jax.random.split(key, len(record.action))
        drawn = [[on_host(env.reset(_reset_key(keys, s.first - 1, s.board)))] for s in later]
    elif isinstance(env.starts, StartPositions):
        setups = (take(env.starts.setups, i) for i in range(env.starts.count))
        states = {env.to_fen(state): state for state in map(on_host, map(env.begin, setups))}
        drawn = fitting_starts(env, list(states.values()), [span.of(record) for span in later])
    else:
        raise ValueError("only the rollout's key tells which starts it drew: use games_of(key=)")
    by_span = dict(zip(later, drawn, strict=True))
    return [by_span[span] if span.first else [take(starts, span.board)] for span in spans]


@jax.jit
def _reset_key(keys: Array, ply: int, board: int) -> Array:
    """The key that `rollout` resets a board with, given those of its plies."""
    return jax.random.fold_in(jax.random.split(keys[ply])[1], board)
