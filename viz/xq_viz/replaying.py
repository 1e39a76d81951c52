"""Replaying many games of a rollout at once. A game's record is a `Ply` of arrays [plies]."""

import itertools
from collections.abc import Sequence

import jax
import numpy as np
from jax import Array
from numpy.typing import ArrayLike

from xq_jax import Env, Ply, State
from xq_jax.core.lanes import LANES, step_lanes
from xq_jax.xla.trees import pad_batch, stack, take, unstack
from xq_viz.line import Line

_MOST_TRIALS = 2**14
_ADVICE = (
    "pass the states that the rollout began from, not those that it returned, and the same env"
)


def play_all(env: Env, starts: Sequence[State], actions: Sequence[ArrayLike]) -> list[State]:
    """For each game, its start and the state after each of its actions, stacked on the host."""
    rows, played = [np.asarray(row, np.int32) for row in actions], {}
    by_length = sorted(range(len(rows)), key=lambda number: len(rows[number]))
    for numbers in itertools.batched(by_length, LANES, strict=False):
        longest = len(rows[numbers[-1]])
        lanes = pad_batch(stack(np.resize(rows[n], longest) for n in numbers), LANES)
        batches = [pad_batch(stack(starts[n] for n in numbers), LANES)]
        for ply in range(longest):
            batches.append(step_lanes(env, batches[-1], lanes[:, ply]))
        states = stack(batches)
        for lane, number in enumerate(numbers):
            plies = np.arange(len(rows[number]) + 1)  # which copies, and frees the rest
            played[number] = take(states, (plies, lane))
    return [played[number] for number in range(len(rows))]


def replay_all(env: Env, starts: Sequence[State], games: Sequence[Ply]) -> list[Line]:
    """Each game from its start, or a `ValueError` if one does not go as it was recorded."""
    played = play_all(env, starts, [game.action for game in games])
    return [_checked(env, states, game) for states, game in zip(played, games, strict=True)]


def fitting_starts(env: Env, starts: Sequence[State], games: Sequence[Ply]) -> list[list[State]]:
    """For each game, those of the starts from which it goes as it was recorded."""
    fitting: list[list[State]] = []
    stacked = stack(starts)
    for group in itertools.batched(games, max(_MOST_TRIALS // len(starts), 1), strict=False):
        fits = _fits(env, stacked, group)
        if not fits.any(1).all():
            raise ValueError(f"a game of the rollout fits none of the start positions: {_ADVICE}")
        fitting += [list(itertools.compress(starts, row)) for row in fits]
    return fitting


def _fits(env: Env, starts: State, games: Sequence[Ply]) -> np.ndarray:
    """bool[games, starts]. A game is tried from every start, until it ends or only one is left."""
    record, lengths = _side_by_side(games), np.array([len(game.action) for game in games])
    fits = np.ones((len(games), len(starts.winner)), bool)
    game, start = np.nonzero(fits)
    states = take(starts, start)
    for ply in range(lengths.max()):
        recorded = take(record, (game, ply))
        reached = _step(env, states, recorded.action)
        fits[game, start] = _agrees(states, reached, recorded)
        is_open = fits[game, start] & ((fits.sum(1) > 1) & (lengths > ply + 1))[game]
        game, start, states = take((game, start, reached), is_open)
        if not len(game):
            break
    return fits


def _checked(env: Env, states: State, game: Ply) -> Line:
    agrees = _agrees(take(states, slice(-1)), take(states, slice(1, None)), game)
    if not agrees.all():
        raise ValueError(f"ply {agrees.argmin() + 1} of a game went otherwise: {_ADVICE}")
    if states.done[0]:  # a rollout spends one ply on a game that is over before it begins
        return Line(env, (take(states, 0),))
    return Line(env, tuple(unstack(states)), tuple(game.action.tolist()))


def _agrees(before: State, after: State, recorded: Ply) -> np.ndarray:
    """bool[...]: whether each move went as it was recorded."""
    replayed = before.current_player, after.step_count, after.end_reason, after.winner
    expected = recorded.player, recorded.step_count, recorded.end_reason, recorded.winner
    return np.asarray(np.equal(np.array(replayed), np.array(expected)).all(0))


def _side_by_side(games: Sequence[Ply]) -> Ply:
    """Records `[games, plies]`. The shorter ones start over, which means nothing."""
    longest = max(len(game.action) for game in games)
    return stack(pad_batch(game, longest) for game in games)


def _step(env: Env, states: State, actions: Array) -> State:
    """`env.step` on a batch of any size, on the host."""
    lanes = np.arange(-(-len(actions) // LANES) * LANES).reshape(-1, LANES) % len(actions)
    batches = [step_lanes(env, *take((states, actions), games)) for games in lanes]
    joined: State = jax.tree.map(lambda *parts: np.concatenate(parts)[: len(actions)], *batches)
    return joined
