"""Gumbel AlphaZero: self-play with search, into a replay buffer. `M` is `env.max_moves`."""

import dataclasses
import functools
from typing import Any, ClassVar, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from xq_jax.core.env import Env
from xq_jax.core.state import State
from xq_jax.search import MAX_SIMULATIONS, SearchResult, search
from xq_jax.train.algorithm import Algorithm, check_split, new_games
from xq_jax.train.common import advantages, collect, game_metrics
from xq_jax.train.learner import Learner, Metrics, Optimizer
from xq_jax.train.networks.base import Model
from xq_jax.utils.checks import check_count
from xq_jax.xla.trees import select, take


class ReplayEntry(NamedTuple):
    """A position in the replay buffer: 664 bytes for Xiangqi.

    Attributes:
        position: a packed observation.
        moves, weights: int16[M] and float16[M], the legal actions and the search's policy.
        value: float32, the return of the side to move.
    """

    position: Array
    moves: Array
    weights: Array
    value: Array


class Batch(NamedTuple):
    """A minibatch for the loss. `has_value` is false where no result is known."""

    observation: Array
    moves: Array
    weights: Array
    value: Array
    has_value: Array


def alphazero_loss(batch: Batch, logits: Array, value: Array) -> tuple[Array, Metrics]:
    """Cross-entropy over the legal moves' logits `[B, M]`, plus the value's squared error."""
    policy_loss = -(batch.weights * jax.nn.log_softmax(logits)).sum(-1).mean()
    value_loss = jnp.where(batch.has_value, jnp.square(value - batch.value), 0).mean()
    return policy_loss + value_loss, {"policy_loss": policy_loss, "value_loss": value_loss}


def mirrored_at_random(env: Env, key: Array, batch: Batch) -> Batch:
    """Turns half of the positions left for right, if the game allows it."""
    if not env.can_mirror:
        return batch
    images = batch._replace(
        observation=env.mirror_observation(batch.observation), moves=env.mirror_action(batch.moves)
    )
    return jax.vmap(select)(jax.random.bernoulli(key, shape=batch.value.shape), images, batch)


def search_with(
    network: Model,
    params: Any,
    key: Array,
    states: State,
    simulations: int,
    prior_scale: float = 1,
    **options: Any,
) -> SearchResult:
    """A search guided by the network, with its logits times `prior_scale`. See `search`."""

    def evaluate(states: State, moves: Array) -> tuple[Array, Array]:
        logits, value = network.evaluate(params, states, moves)
        return prior_scale * logits, value

    return search(network.env, evaluate, key, states, simulations, compact=True, **options)


@dataclasses.dataclass(frozen=True, kw_only=True)
class AlphaZero(Algorithm):
    """AlphaZero's settings, and one iteration of self-play and learning.

    Attributes:
        games, plies: an iteration plays so many plies of so many games, over all devices.
        root_moves: see `search`.
        prior_scale: the search multiplies the network's logits by this. Its result is the next
            target, so with 1 they grow without end, and the games grow alike.
        window: the iterations that the replay buffer holds.
        updates, minibatch: an iteration's gradient steps, and the positions in each.
        trace: a value is learnt from later searches' values, which fade by this factor a ply.
            Games need not end before they are learnt from.
        random_moves: the share of moves that are played at random, to widen what is seen.
    """

    name: ClassVar[str] = "alphazero"
    shape_settings: ClassVar[tuple[str, ...]] = ("games", "plies", "window")

    games: int = 128
    plies: int = 16
    simulations: int = 16
    root_moves: int | None = None
    prior_scale: float = 1.0
    window: int = 32
    updates: int = 16
    minibatch: int = 256
    trace: float = 0.9
    random_moves: float = 0.02

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("simulations", self.simulations, most=MAX_SIMULATIONS)

    @property
    def steps(self) -> int:
        return self.games * self.plies

    def check(self, env: Env, devices: int) -> None:
        check_split(self.games, self.window * self.plies, devices)

    def begin(self, env: Env, key: Array) -> tuple[State, ReplayEntry]:
        """New games, and an empty replay buffer `[games, window * plies, ...]`."""
        position = env.observe_packed(env.reset())
        moves, weights = (jnp.zeros(env.max_moves, dtype) for dtype in (np.int16, np.float16))
        blank = ReplayEntry(position, moves, weights, jnp.float32(0))
        size = self.games, self.window * self.plies
        buffer = ReplayEntry(*(jnp.zeros((*size, *x.shape), x.dtype) for x in blank))
        return new_games(env, key, self.games), buffer

    def iterate(
        self,
        network: Model,
        optimizer: Optimizer,
        key: Array,
        learner: Learner,
        states: State,
        buffer: ReplayEntry,
        iteration: Array,
        _: None = None,
    ) -> tuple[Learner, State, ReplayEntry, Metrics]:
        """One device's share: plays, then learns from the buffer."""
        env, (play_key, learn_key) = network.env, jax.random.split(key)
        states, fresh, metrics = self.play(network, learner.params, play_key, states)
        start = iteration % self.window * self.plies
        buffer = jax.tree.map(
            lambda old, new: jax.lax.dynamic_update_slice_in_dim(
                old, new.swapaxes(0, 1).astype(old.dtype), start, 1
            ),
            buffer,
            fresh,
        )
        games, filled = len(buffer.value), jnp.minimum(iteration + 1, self.window) * self.plies
        size = max(self.minibatch * games // self.games, 1)

        def update(learner: Learner, key: Array) -> tuple[Learner, Metrics]:
            draw_key, mirror_key, dropout_key = jax.random.split(key, 3)
            drawn = take(
                buffer, divmod(jax.random.randint(draw_key, (size,), 0, games * filled), filled)
            )
            observations = env.unpack_observation(drawn.position)
            moves, weights = drawn.moves.astype(np.int32), drawn.weights.astype(np.float32)
            batch = Batch(observations, moves, weights, drawn.value, jnp.ones(size, bool))
            batch = mirrored_at_random(env, mirror_key, batch)
            loss = functools.partial(alphazero_loss, batch)
            return learner.descend(
                network, optimizer, dropout_key, batch.observation, batch.moves, loss
            )

        learner, losses = jax.lax.scan(update, learner, jax.random.split(learn_key, self.updates))
        return learner, states, buffer, metrics | jax.tree.map(jnp.mean, losses)

    def play(
        self, network: Model, params: Any, key: Array, states: State
    ) -> tuple[State, ReplayEntry, Metrics]:
        """Self-play with search: the states to go on from, and entries `[plies, B, ...]`."""
        env = network.env

        def value_of(states: State) -> Array:
            return network.evaluate(params, states)[1]

        def policy(keys: Array, states: State) -> tuple[Array, Any]:
            search_keys, stray_keys, move_keys = jax.vmap(jax.random.split, (0, None), 1)(keys, 3)
            found = search_with(
                network,
                params,
                search_keys[0],
                states,
                self.simulations,
                self.prior_scale,
                root_moves=self.root_moves,
            )
            strays = jax.vmap(jax.random.bernoulli, (0, None))(stray_keys, self.random_moves)
            at_random = jax.vmap(env.sample_action)(move_keys, states)
            position = jax.vmap(env.observe_packed)(states)
            entry = ReplayEntry(position, found.moves, found.weights, found.value)
            return jnp.where(strays, at_random, found.action), (entry, strays)

        states, ((seen, strays), results) = collect(env, policy, value_of, key, states, self.plies)
        # What follows a random move says nothing of the position that it was played in.
        gains = advantages(
            seen.value, value_of(states), results, 1, jnp.where(strays, 0, self.trace)
        )
        returns = (seen.value + jnp.where(strays, 0, gains)).clip(-1, 1)
        return states, seen._replace(value=returns), game_metrics(results)
