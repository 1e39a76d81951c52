"""The policies that do not search."""

import dataclasses
import functools

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from xq_jax.core.env import Env
from xq_jax.core.move_set import NO_ACTION, MoveSet
from xq_jax.core.rollout import Policy, consult
from xq_jax.core.state import State
from xq_jax.tictactoe import Position, TicTacToe
from xq_jax.xla.bits import lookup
from xq_jax.xla.promotion import standard_promotion

_BLUNDER_STREAM = 2**20


@dataclasses.dataclass(frozen=True)
class Random:
    """`env.sample_action`, but equal for equal environments, so that it compiles once."""

    env: Env

    def __call__(self, key: Array, state: State) -> Array:
        return self.env.sample_action(key, state)


@dataclasses.dataclass(frozen=True)
class Greedy:
    """Takes the most valuable piece that it can, and otherwise moves at random."""

    env: Env

    @standard_promotion
    def __call__(self, key: Array, state: State) -> Array:
        actions = self.env.legal_actions(state)
        gains = jax.vmap(self.env.game.capture_value, (None, 0))(state.position, actions)
        return _one_of_the_best(key, actions, gains)


@dataclasses.dataclass(frozen=True)
class Perfect:
    """Plays TicTacToe on three by three, at random among the moves with the best result."""

    env: Env

    def __post_init__(self) -> None:
        if self.env.game != TicTacToe():
            raise ValueError("perfect plays only TicTacToe, on three by three")

    @standard_promotion
    def __call__(self, key: Array, state: State) -> Array:
        actions = self.env.legal_actions(state)
        after = jax.vmap(self.env.game.play, (None, 0))(state.position, actions)
        return _one_of_the_best(key, actions, -self.value(after))

    @staticmethod
    def value(position: Position) -> Array:
        """float32: the result of perfect play for the side to move, in any batch of positions."""
        return lookup(_solution(), (position.own[..., 0], position.other[..., 0]))


@dataclasses.dataclass(frozen=True)
class Blundering:
    """Another policy, which makes this share of its moves at random."""

    env: Env
    policy: Policy
    share: float

    def __post_init__(self) -> None:
        if isinstance(self.share, str | bool) or not 0 <= self.share <= 1:
            raise ValueError(f"blunders must be a share from 0 to 1, not {self.share!r}")

    def __call__(self, key: Array, state: State) -> Array:
        return blunder(self.env, self.share, key, state, consult(self.policy, key, state)[0])


def blunder(env: Env, share: ArrayLike, key: Array, state: State, action: ArrayLike) -> Array:
    """One game's action, or in this share of cases a random one. The key may have chosen it."""
    coin, dice = jax.random.split(jax.random.fold_in(key, _BLUNDER_STREAM))
    slips = jax.random.uniform(coin, dtype=np.float32) < share
    return jnp.where(slips, env.sample_action(dice, state), action)


@functools.cache
def _solution() -> np.ndarray:
    """float32[512, 512]: the result for the side to move, by its marks and the other side's."""
    game = TicTacToe()
    own, other = np.indices((2**game.num_actions,) * 2, np.int32)
    with jax.core.eval_context():
        words = jnp.reshape(own, (-1, 1)), jnp.reshape(other, (-1, 1))
        boards = Position(*words, jnp.zeros(own.size, np.int32))
        outcomes = jax.jit(jax.vmap(lambda board: game.judge(board, None)))(boards)
    over, lost = (np.reshape(np.asarray(x) > 0, own.shape) for x in outcomes)
    results = np.zeros(own.shape, np.float32)
    for _ in range(game.num_actions + 1):
        marks = 1 << np.arange(game.num_actions)[:, None, None]
        best = np.where((own | other) & marks, -1, -results[other, own | marks]).max(0)
        results = np.where(over, np.where(lost, -1, 0), best).astype(np.float32)
    return results


def _one_of_the_best(key: Array, actions: Array, scores: Array) -> Array:
    """A uniform choice among the highest-scoring of `legal_actions`."""
    scores = jnp.where(actions == NO_ACTION, -jnp.inf, scores)
    best_slots = MoveSet.from_mask(scores == scores.max())  # a CPU is slow at `cumsum`
    return actions[best_slots.nth(jax.random.randint(key, (), 0, best_slots.size(), jnp.int32))]
