"""PPO. One network plays both sides, or one side against opponents. `M` is `env.max_moves`."""

import dataclasses
import functools
import re
from typing import Any, ClassVar, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from xq_jax import agents
from xq_jax.core.env import Env
from xq_jax.core.rollout import consult
from xq_jax.core.state import State
from xq_jax.core.wrappers import with_capture_rewards
from xq_jax.players import BASELINE
from xq_jax.train.algorithm import Algorithm, check_split, new_games
from xq_jax.train.common import advantages, collect, game_metrics
from xq_jax.train.learner import Learner, Metrics, Optimizer
from xq_jax.train.networks.base import Model
from xq_jax.utils.checks import check_choice
from xq_jax.xla.kernels import materialise
from xq_jax.xla.trees import pick, take

SELF, SNAPSHOTS = "self", "snapshots"
_OPPONENTS = SELF, SNAPSHOTS, BASELINE, *agents.NAMES
_VALUE_WEIGHT = 0.5
_COMMA = re.compile(r",(?![^,]*=)")  # but not one before an agent's option


class Experience(NamedTuple):
    """Plies to learn from, each seen by the side that moved.

    Attributes:
        position: a packed observation.
        moves, slot: int32[M], the legal actions, and int32, which of them was played.
        log_probability: float32, of that move when it was played.
        advantage, target: float32, the move's advantage, and the position's return.
        is_own: bool, false for an opponent's ply, which the loss leaves out. None if all count.
    """

    position: Array
    moves: Array
    slot: Array
    log_probability: Array
    advantage: Array
    target: Array
    is_own: Array | None = None


def ppo_loss(
    batch: Experience, logits: Array, value: Array, *, clip: float, entropy_bonus: float
) -> tuple[Array, Metrics]:
    """The clipped objective over the legal moves' logits `[B, M]`, a value loss and entropy."""

    def mean(plies: Array) -> Array:
        if batch.is_own is None:
            return plies.mean()
        return plies.sum(where=batch.is_own) / jnp.maximum(batch.is_own.sum(), 1)

    log_policy = jax.nn.log_softmax(logits)
    ratio = jnp.exp(pick(log_policy, batch.slot) - batch.log_probability)
    advantage = batch.advantage - mean(batch.advantage)
    advantage /= jnp.sqrt(mean(jnp.square(advantage))) + 1e-6
    policy_loss = -mean(jnp.minimum(ratio * advantage, ratio.clip(1 - clip, 1 + clip) * advantage))
    value_loss = mean(jnp.square(value - batch.target))
    entropy = -mean((jnp.exp(log_policy) * log_policy).sum(-1))
    loss = policy_loss + _VALUE_WEIGHT * value_loss - entropy_bonus * entropy
    return loss, {"policy_loss": policy_loss, "value_loss": value_loss, "entropy": entropy}


@dataclasses.dataclass(frozen=True, kw_only=True)
class PPO(Algorithm):
    """PPO's settings, and one iteration of play and learning.

    Attributes:
        games, plies: an iteration plays so many plies of so many games, over all devices.
        updates: the minibatches that each epoch is cut into.
        capture_scale: see `with_capture_rewards`.
        opponents: "self", "snapshots", "baseline" or names of `xq_jax.agents`, which share the
            games equally. It may be one text, such as "self,alphabeta,nodes=100".
    """

    name: ClassVar[str] = "ppo"
    shape_settings: ClassVar[tuple[str, ...]] = ("games",)

    games: int = 256
    plies: int = 16
    epochs: int = 1
    updates: int = 16
    discount: float = 0.98
    trace: float = 0.7
    clip: float = 0.2
    entropy_bonus: float = 0.05
    capture_scale: float = 0.03
    opponents: tuple[str, ...] = (SELF,)

    def __post_init__(self) -> None:
        names: Any = self.opponents
        names = names if names and isinstance(names, list | tuple) else _COMMA.split(str(names))
        object.__setattr__(self, "opponents", tuple(str(name).strip() for name in names))
        super().__post_init__()

    @property
    def steps(self) -> int:
        return self.games * self.plies

    def check(self, env: Env, devices: int) -> None:
        check_split(self.games, self.plies, devices)
        for name in self.opponents:
            if name == BASELINE:
                _baseline(env)
            elif name not in (SELF, SNAPSHOTS):
                check_choice("opponent", name.partition(",")[0], _OPPONENTS)
                agents.named(env, name)
        if self.opponents != (SELF,) and self.games < (least := 2 * len(self.opponents) * devices):
            raise ValueError(f"these opponents need at least {least} games, to play both sides")

    def begin(self, env: Env, key: Array) -> tuple[State, None]:
        """New games. PPO keeps nothing else of them from one iteration to the next."""
        return new_games(env, key, self.games), None

    def iterate(
        self,
        network: Model,
        optimizer: Optimizer,
        key: Array,
        learner: Learner,
        states: State,
        memory: None,
        _: Array,
        snapshot: Any = None,
    ) -> tuple[Learner, State, None, Metrics]:
        """One device's share: plays, then learns from those plies."""
        play_key, shuffle_key, dropout_key = jax.random.split(key, 3)
        states, experience, metrics = self.play(network, learner.params, play_key, states, snapshot)
        size = len(experience.slot)
        updates = min(self.updates, size)

        def minibatches(key: Array) -> Array:
            order = jax.random.permutation(key, size)
            return order[: size - size % updates].reshape(updates, -1)

        def update(learner: Learner, drawn: tuple[Array, Array]) -> tuple[Learner, Metrics]:
            rows, key = drawn
            batch = take(experience, rows)
            observations = network.env.unpack_observation(batch.position)
            loss = functools.partial(
                ppo_loss, batch, clip=self.clip, entropy_bonus=self.entropy_bonus
            )
            return learner.descend(network, optimizer, key, observations, batch.moves, loss)

        rows = jax.vmap(minibatches)(jax.random.split(shuffle_key, self.epochs))
        draws = jax.lax.collapse(rows, 0, 2), jax.random.split(dropout_key, self.epochs * updates)
        learner, losses = jax.lax.scan(update, learner, draws)
        return learner, states, memory, metrics | jax.tree.map(jnp.mean, losses)

    def play(
        self, network: Model, params: Any, key: Array, states: State, snapshot: Any = None
    ) -> tuple[State, Experience, Metrics]:
        """Plays a batch: the states to go on from, and the experience `[plies * B, ...]`.

        Args:
            snapshot: the parameters that the opponent "snapshots" plays by; by default `params`.
        """
        env = with_capture_rewards(network.env, self.capture_scale)
        evaluate = functools.partial(network.evaluate, params)
        snapshot = params if snapshot is None else snapshot

        def value_of(states: State) -> Array:
            return evaluate(states)[1]

        def policy(keys: Array, states: State) -> tuple[Array, Any]:
            moves = materialise(jax.vmap(env.legal_actions)(states))
            logits, value = evaluate(states, moves)
            slot = jax.vmap(jax.random.categorical)(keys, logits)
            position = jax.vmap(env.observe_packed)(states)
            choice = position, moves, slot, pick(jax.nn.log_softmax(logits), slot)
            actions, is_own = self._with_replies(network, snapshot, keys, states, pick(moves, slot))
            return actions, (choice, value, is_own)

        states, ((choices, values, is_own), results) = collect(
            env, policy, value_of, key, states, self.plies
        )
        # A trace of 1 passes over an opponent's position, whose value the network does not learn.
        trace = self.trace if is_own is None else jnp.where(is_own, self.trace, 1)
        gains = advantages(values, value_of(states), results, self.discount, trace)
        experience = Experience(*choices, gains, gains + values, is_own)  # type: ignore[call-arg]
        flat = jax.tree.map(lambda leaf: jax.lax.collapse(leaf, 0, 2), experience)
        return states, flat, game_metrics(results)

    def _with_replies(
        self, network: Model, snapshot: Any, keys: Array, states: State, actions: Array
    ) -> tuple[Array, Array | None]:
        """The actions, with an opponent's wherever it is to move, and bool[B] where none is."""
        if self.opponents == (SELF,):
            return actions, None
        env, count, is_own = network.env, len(self.opponents), jnp.ones(len(actions), bool)
        for index, name in enumerate(self.opponents):
            if name == SELF:
                continue
            rows = slice(index, None, count)
            its_keys, its_games = take((keys, states), rows)
            if name in (SNAPSHOTS, BASELINE):
                model, params = (network, snapshot) if name == SNAPSHOTS else _baseline(env)
                moves = jax.vmap(env.legal_actions)(its_games)
                logits, _ = model.evaluate(params, its_games, moves)
                replies = pick(moves, jax.vmap(jax.random.categorical)(its_keys, logits))
            else:
                reply = functools.partial(consult, agents.named(env, name))
                replies, _ = jax.vmap(reply)(its_keys, its_games)
            our_turn = its_games.current_player == np.arange(len(replies)) % 2
            actions = actions.at[rows].set(jnp.where(our_turn, actions[rows], replies))
            is_own = is_own.at[rows].set(our_turn)
        return actions, is_own


def _baseline(env: Env) -> tuple[Model, Any]:
    """The network and the parameters of the package's trained player."""
    from xq_jax.train.player import load_player  # which reads configs, and so imports this module

    with jax.ensure_compile_time_eval():
        player = load_player(BASELINE, env)
    return player.network, player.params
