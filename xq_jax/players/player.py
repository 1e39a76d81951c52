"""What every player does."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from xq_jax.core.move_set import NO_ACTION
from xq_jax.core.state import State, on_host
from xq_jax.xla.trees import take

BASELINE = "baseline"
"""The name of the trained Xiangqi player that comes with the package."""


class Decision(NamedTuple):
    """A player's moves for B games, and what it thinks of them if it can say.

    Attributes:
        action: int32[B].
        moves, weights: int32[B, M] with -1 in unused slots, and float32[B, M]: its policy.
        value: float32[B], for the side to move.
    """

    action: Any
    moves: Any = None
    weights: Any = None
    value: Any = None


class Thought(NamedTuple):
    """A player's best move so far in one game. What it cannot say is None.

    Attributes:
        value: from -1 to 1, for the side to move.
        score: the same on the scale of an engine's centipawns.
        mate: in how many plies it mates or, if negative, is mated.
        depth, nodes: how far it has searched.
    """

    action: int
    value: float | None = None
    score: int | None = None
    mate: int | None = None
    depth: int | None = None
    nodes: int | None = None


class Player(ABC):
    """Chooses moves for a batch of games. As a context manager, it is closed at the end."""

    @abstractmethod
    def decide(self, key: Array, states: State) -> Decision:
        """Chooses for a batch of games, none of them finished. The arrays are NumPy's."""

    def think(self, key: Array, state: State, nodes: int | None = None) -> Iterator[Thought]:
        """Better and better moves in one game, so that a clock can stop it. Most have only one.

        Args:
            nodes: replaces the budget of a player that has one.
        """
        action, _, _, value = self._decide_one(key, state)
        yield Thought(int(action), None if value is None else float(value))

    def close(self) -> None:  # noqa: B027
        """Frees any process or memory that it holds."""

    def policy(self, key: Array, state: State) -> Any:
        """Its action in one game, as `xq_viz.play` asks for it."""
        return self._decide_one(key, state).action

    def opinion(self, num_actions: int, state: State) -> tuple[np.ndarray, float | None]:
        """Its policy over all actions and its value in one game, as an overlay shows them."""
        decision = self._decide_one(jax.random.key(0), state)
        policy = np.zeros(num_actions)
        if decision.moves is None:
            policy[decision.action] = 1
        else:
            used = decision.moves != NO_ACTION
            policy[decision.moves[used]] = decision.weights[used]
        return policy, decision.value

    def _decide_one(self, key: Array, state: State) -> Decision:
        return take(self.decide(key, take(on_host(state), None)), 0)

    def __enter__(self) -> Player:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
