"""Training iterations, spread over every device of every host."""

import contextlib
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from xq_jax.core.env import Env
from xq_jax.core.state import State
from xq_jax.train.algorithm import Algorithm
from xq_jax.train.config import RunConfig
from xq_jax.train.learner import DEVICES, Learner, Metrics
from xq_jax.xla.kernels import on_cpu
from xq_jax.xla.promotion import standard_promotion

_WHOLE, _SPLIT = PartitionSpec(), PartitionSpec(DEVICES)


class TrainState(NamedTuple):
    """The state of a training run. Its random keys follow from the seed and the iteration.

    Attributes:
        states, memory: `[games, ...]`, split over the devices, or None.
        iteration: int32, how many are done.
    """

    learner: Learner
    states: State
    memory: Any
    iteration: Array


class Trainer:
    """Runs iterations. Each device plays its own games, and shares only gradients and metrics."""

    def __init__(self, config: RunConfig) -> None:
        algorithm, env = config.algorithm, config.network.env
        self._config, mesh = config, Mesh(_devices_for(algorithm, env), DEVICES)
        self._optimizer = config.optimizer or algorithm.optimizer()
        specs: Any = TrainState(_WHOLE, _SPLIT, _SPLIT, _WHOLE)  # type: ignore[arg-type]
        self._shardings = TrainState(*(NamedSharding(mesh, spec) for spec in specs))  # type: ignore[arg-type]
        self._input_sharding = NamedSharding(mesh, _SPLIT if algorithm.splits_inputs else _WHOLE)
        self._iterate = jax.jit(
            jax.shard_map(
                self._on_one_device,
                mesh=mesh,
                in_specs=(specs, self._input_sharding.spec),
                out_specs=(specs, _WHOLE),
                check_vma=False,
            ),
            donate_argnums=0,
        )
        split = {"mesh": mesh, "in_specs": _SPLIT, "out_specs": _SPLIT}
        self._save, self._restore = (
            jax.jit(jax.shard_map(jax.vmap(partial(convert, env)), check_vma=False, **split))  # type: ignore[call-overload]
            for convert in (_saved, _restored)
        )

    def start(self, params: Any = None) -> TrainState:
        """The first train state: new games, and these parameters or untrained ones."""
        params = self._config.initial_params() if params is None else params
        start = jax.jit(self._start, out_shardings=self._shardings)
        train_state: TrainState = start(jax.device_get(params))
        return train_state

    def iterate(
        self, train_state: TrainState, inputs: Any = None
    ) -> tuple[TrainState, dict[str, float]]:
        """Plays and learns once, and waits for the metrics. It consumes the train state.

        Args:
            inputs: NumPy arrays, the same on every host: a `Lesson` for imitation, or the
                parameters of PPO's opponent "snapshots".
        """
        inputs = jax.tree.map(
            lambda x: jax.make_array_from_callback(x.shape, self._input_sharding, x.__getitem__),
            inputs,
        )
        train_state, metrics = self._iterate(train_state, inputs)
        return train_state, {name: float(value) for name, value in jax.device_get(metrics).items()}

    def stored(self, train_state: TrainState) -> TrainState:
        """A train state whose games are as a checkpoint holds them."""
        return train_state._replace(states=train_state.states and self._save(train_state.states))

    def restored(self, stored: TrainState) -> TrainState:
        """The reverse of `stored`."""
        return stored._replace(states=stored.states and self._restore(stored.states))

    def outline(self) -> TrainState:
        """The shape, dtype and sharding of each array of a `stored` train state, for loading."""
        shapes = jax.eval_shape(lambda: self.stored(self._start(self._config.initial_params())))
        outline: TrainState = jax.tree.map(
            lambda sharding, part: jax.tree.map(lambda x: x.update(sharding=sharding), part),
            self._shardings,
            shapes,
        )
        return outline

    @standard_promotion
    def _start(self, params: Any) -> TrainState:
        config = self._config
        key = jax.random.fold_in(config.key(), np.uint32(2**32 - 1))  # no iteration's
        states, memory = config.algorithm.begin(config.network.env, key)
        return TrainState(Learner.of(params, self._optimizer), states, memory, jnp.int32(0))

    @standard_promotion
    def _on_one_device(self, train_state: TrainState, inputs: Any) -> tuple[TrainState, Metrics]:
        config = self._config
        key = jax.random.fold_in(config.key(), train_state.iteration)
        key = jax.random.fold_in(key, jax.lax.axis_index(DEVICES))
        learner, states, memory, metrics = config.algorithm.iterate(
            config.network, self._optimizer, key, *train_state, inputs
        )
        return TrainState(learner, states, memory, train_state.iteration + 1), metrics


def _devices_for(algorithm: Algorithm, env: Env) -> list[Any]:
    """All of them. Of one host's CPU devices, the most that can share the work evenly."""
    devices: list[Any] = jax.devices()
    if on_cpu() and jax.process_count() == 1:
        for count in range(len(devices), 1, -1):
            with contextlib.suppress(ValueError):
                algorithm.check(env, count)
                return devices[:count]
        devices = devices[:1]
    algorithm.check(env, len(devices))
    return devices


@standard_promotion
def _saved(env: Env, state: State) -> State:
    return state._replace(position=env.game.save(state.position))


@standard_promotion
def _restored(env: Env, stored: State) -> State:
    return stored._replace(position=env.game.restore(stored.position, stored.step_count))
