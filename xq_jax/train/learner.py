"""Gradient steps: the built-in optimiser and its settings, and a step over all devices."""

import dataclasses
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from xq_jax.train.networks.base import Model
from xq_jax.utils.checks import MAX_COUNT, check_choice

DEVICES = "devices"
"""The mesh axis that games are split over."""

type Metrics = dict[str, Array]
type Optimizer = optax.GradientTransformation
type Loss = Callable[[Array, Array], tuple[Array, Metrics]]
"""A batch's loss and its metrics, from the network's logits and values."""

_INVERSE_SQRT_STEPS = 2000


def _inverse_sqrt_schedule(rate: float, steps: int | None, _: float) -> Callable[[Array], Array]:
    scale = _INVERSE_SQRT_STEPS if steps is None else steps
    return lambda step: rate * jax.lax.rsqrt(1 + step / scale)


_DECAYS = {
    "constant": None,
    "linear": lambda rate, steps, share: optax.linear_schedule(rate, rate * share, steps),
    "cosine": optax.cosine_decay_schedule,
    "inverse_sqrt": _inverse_sqrt_schedule,
}


@dataclasses.dataclass(frozen=True, kw_only=True)
class Adam:
    """The settings of the built-in optimiser. Its state has one shape whatever they are.

    Attributes:
        warmup_steps: the rate rises from zero over so many gradient steps.
        schedule, decay_steps, final_share: then it stays, or falls over so many steps to this
            share of itself. "inverse_sqrt" needs no end: it divides the rate by
            `sqrt(1 + steps / decay_steps)`, where `decay_steps` is 2,000 unless it is given.
        weight_decay: AdamW's, on every parameter with two or more axes.
        max_gradient_norm: None for no clipping.
    """

    learning_rate: float = 1e-3
    warmup_steps: int = dataclasses.field(default=0, metadata={"least": 0, "most": MAX_COUNT})
    schedule: str = "constant"
    decay_steps: int | None = dataclasses.field(default=None, metadata={"most": MAX_COUNT})
    final_share: float = 0.1
    weight_decay: float = 0.0
    max_gradient_norm: float | None = dataclasses.field(default=1.0, metadata={"most": math.inf})

    def __post_init__(self) -> None:
        check_choice("schedule", self.schedule, list(_DECAYS))
        if self.schedule in ("linear", "cosine") and self.decay_steps is None:
            raise ValueError(f"a {self.schedule} schedule needs decay_steps")
        if self.max_gradient_norm == 0:
            raise ValueError("max_gradient_norm must be above 0, or none for no clipping")

    def rate(self, step: Array) -> Any:
        """The learning rate after so many gradient steps."""
        rate: Any = self.learning_rate
        if decay := _DECAYS[self.schedule]:
            since_warmup = jnp.maximum(step - self.warmup_steps, 0)
            rate = decay(rate, self.decay_steps, self.final_share)(since_warmup)
        return rate * jnp.minimum((step + 1) / self.warmup_steps, 1) if self.warmup_steps else rate

    def optimizer(self) -> Optimizer:
        """These settings as an optax transformation."""
        norm = self.max_gradient_norm
        clip = optax.identity() if norm is None else optax.clip_by_global_norm(norm)
        adam = optax.chain(clip, optax.scale_by_adam(b2=0.99))

        def update(gradients: Any, state: Any, params: Any) -> tuple[Any, Any]:
            rate = self.rate(state[1].count)
            steps, state = adam.update(gradients, state)
            if self.weight_decay:
                steps = jax.tree.map(
                    lambda step, param: step + self.weight_decay * (param.ndim > 1) * param,
                    steps,
                    params,
                )
            return jax.tree.map(lambda step: -rate * step, steps), state

        return optax.GradientTransformation(adam.init, update)


class Learner(NamedTuple):
    """Parameters and their optimiser's state. Every device holds the same."""

    params: Any
    optimiser: Any

    @classmethod
    def of(cls, params: Any, optimizer: Optimizer) -> Learner:
        """A learner that has taken no step."""
        return cls(params, optimizer.init(_split(params)[0]))

    def descend(
        self,
        network: Model,
        optimizer: Optimizer,
        key: Array,
        observations: Array,
        moves: Array,
        loss: Loss,
    ) -> tuple[Learner, Metrics]:
        """One step on the mean of the devices' losses. The key is for dropout."""
        learnt, statistics = _split(self.params)

        def objective(learnt: Any) -> tuple[Array, Any]:
            params = _joined(learnt, statistics)
            logits, values, updated = network.run_in_training(params, key, observations, moves)
            total, metrics = loss(logits, values)
            return total, (total, metrics, updated)

        gradients, (total, metrics, updated) = mean_over_devices(
            jax.grad(objective, has_aux=True)(learnt)
        )

        def value_fn(learnt: Any) -> Array:
            """For line searches. The inner mean makes its gradient the devices' mean too."""
            return mean_over_devices(objective(mean_over_devices(learnt))[0])

        steps, optimiser = optax.with_extra_args_support(optimizer).update(
            gradients, self.optimiser, learnt, value=total, grad=gradients, value_fn=value_fn
        )
        params = _joined(optax.apply_updates(learnt, steps), statistics | updated)
        return Learner(params, optimiser), metrics


def mean_over_devices[Tree](tree: Tree) -> Tree:
    """The devices' mean of each float array. Outside a sharded iteration there is one device."""
    if DEVICES not in jax.sharding.get_abstract_mesh().manual_axes:
        return tree
    leaves, structure = jax.tree.flatten(tree)
    means = iter(jax.lax.pmean(list(filter(_is_float, leaves)), DEVICES))
    joined: Tree = jax.tree.unflatten(
        structure, [next(means) if _is_float(x) else x for x in leaves]
    )
    return joined


def sum_over_devices(array: Array) -> Array:
    """The devices' sum."""
    is_sharded = DEVICES in jax.sharding.get_abstract_mesh().manual_axes
    return jax.lax.psum(array, DEVICES) if is_sharded else array


def _is_float(array: Array) -> bool:
    return bool(jnp.issubdtype(jnp.result_type(array), np.floating))


def _split(params: Any) -> tuple[Any, dict[str, Any]]:
    """What gradients change, and any collections beside Flax's `params`: batch statistics."""
    if not (isinstance(params, Mapping) and "params" in params and len(params) > 1):
        return params, {}
    return {"params": params["params"]}, {k: v for k, v in params.items() if k != "params"}


def _joined(learnt: Any, statistics: dict[str, Any]) -> Any:
    return learnt | statistics if statistics else learnt
