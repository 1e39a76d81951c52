"""Playing a game's moves on the host. Like real games, they may go on past a ruling."""

from collections.abc import Iterable, Iterator

import numpy as np

from xq_jax.core.env import Env
from xq_jax.core.outcome import NO_WINNER, EndReason
from xq_jax.core.state import State, on_host

MAX_PLIES = 10_000
_RULINGS = (
    EndReason.REPETITION,
    EndReason.PERPETUAL_CHECK,
    EndReason.PERPETUAL_CHASE,
    EndReason.NO_CAPTURE_LIMIT,
    EndReason.INSUFFICIENT_MATERIAL,
    EndReason.FIFTY_MOVE_RULE,
)


def playable(state: State) -> State:
    """A state on the host without any ending that players could have played on from."""
    if int(state.end_reason) not in _RULINGS:
        return state
    ongoing, nobody = (np.array(x, np.int8) for x in (EndReason.ONGOING, NO_WINNER))
    return on_host(state._replace(end_reason=ongoing, winner=nobody))  # type: ignore[arg-type]


def replayed(
    env: Env, state: State, moves: Iterable[int | str], style: str | None = None, played: int = 0
) -> Iterator[tuple[int, State]]:
    """The action of each move, given as a number or as text, and the state after it.

    Args:
        played: how many plies the game had before these.
    """
    for ply, move in enumerate(moves, played + 1):
        if ply > MAX_PLIES:
            raise ValueError(f"a game has at most {MAX_PLIES:,} plies")
        state = playable(state)
        try:
            action = env.parse_move(state, move, style) if isinstance(move, str) else int(move)
        except ValueError as error:
            raise type(error)(f"ply {ply}: {error}") from None
        state = on_host(env.step(state, action))
        yield action, state
