"""The states that `position` commands describe."""

from collections import OrderedDict

import xq_jax as xq
from xq_jax.core.replaying import playable, replayed
from xq_jax.core.state import on_host

MOST_REMEMBERED = 4096
_MOST_NEW_PLIES = 16


class Positions:
    """Remembers recent commands, so that one which adds a few moves replays only those.

    A match that plays its games side by side sends another game with each command.
    """

    def __init__(self, env: xq.Env) -> None:
        self._env = env
        self._known: OrderedDict[tuple[str, str], xq.State] = OrderedDict()

    def state_of(self, words: list[str], style: str) -> xq.State:
        """The state on the host, given the words after `position`. It plays on past a ruling."""
        words = words if "moves" in words else [*words, "moves"]
        first_move = words.index("moves") + 1
        read, state = self._nearest(words, first_move, style)
        for _, reached in replayed(self._env, state, words[read:], style, read - first_move):
            state = reached
        self._known[style, " ".join(words)] = state = playable(state)
        if len(self._known) > MOST_REMEMBERED:
            self._known.popitem(last=False)
        return state

    def _nearest(self, words: list[str], first_move: int, style: str) -> tuple[int, xq.State]:
        """How many of the words need no replaying, and the state after them."""
        for count in reversed(range(first_move, len(words) + 1)[-_MOST_NEW_PLIES - 1 :]):
            if (state := self._known.get((style, " ".join(words[:count])))) is not None:
                return count, state
        if words[0] not in ("startpos", "fen"):
            raise ValueError("position needs startpos, or fen and a FEN")
        return first_move, on_host(self._env.from_fen(" ".join(words[: first_move - 1])))
