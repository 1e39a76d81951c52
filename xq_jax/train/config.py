"""A training run's configuration, and its form in `run.json`."""

import dataclasses
import json
from typing import Any

import jax
import numpy as np
from jax import Array

from xq_jax.core.env import Env
from xq_jax.core.wrappers import StartPositions
from xq_jax.registry import make, options_of
from xq_jax.train.algorithm import Algorithm
from xq_jax.train.alphazero import AlphaZero
from xq_jax.train.learner import Adam, Learner, Optimizer
from xq_jax.train.networks import KINDS, as_model, built_in, check_description, default_kind
from xq_jax.train.networks.base import Model, is_small
from xq_jax.train.networks.flat import FlatNetwork
from xq_jax.train.networks.own import OWN
from xq_jax.train.params import checksum, shapes_checksum
from xq_jax.train.ppo import PPO
from xq_jax.train.supervised import Imitation
from xq_jax.utils.checks import check_choice, check_count
from xq_jax.xla.kernels import on_cpu

FORMAT_VERSION = 2
"""It covers the files of a run, the network's layers, and each game's planes and action numbers."""
ALGORITHMS: dict[str, type[Algorithm]] = {each.name: each for each in (PPO, AlphaZero, Imitation)}

_FOR_SMALL_GAMES: dict[str, dict[str, Any]] = {
    "ppo": {"discount": 1.0},
    "alphazero": {"plies": 8, "window": 16, "random_moves": 0.2},
}
_FALLING_RATE = {"learning_rate": 2e-3, "schedule": "inverse_sqrt"}
_FOR_THE_FLAT_NETWORK: dict[str, dict[str, Any]] = {
    "ppo": _FALLING_RATE,
    "alphazero": _FALLING_RATE
    | {"simulations": 32, "prior_scale": 0.9, "window": 128, "minibatch": 512},
}
_ON_ACCELERATORS = {
    "ppo": {"games": 4096},
    "alphazero": {"games": 1024, "minibatch": 4096},
    "imitate": {"minibatch": 1024},
}
_FLAT_ON_ACCELERATORS = {
    "ppo": {"games": 8192, "updates": 64},
    "alphazero": {"games": 4096, "minibatch": 4096, "updates": 64, "window": 8},
}
"""So cheap a network needs more games to fill a device. It learns each ply as often as on a CPU."""
_FOR_EACH_DEVICE = "games", "minibatch"
ADAM_SETTINGS = [field.name for field in dataclasses.fields(Adam)]
_ADAM_OF_FORMAT_1 = {
    "warmup_steps": 0,
    "schedule": "constant",
    "weight_decay": 0.0,
    "max_gradient_norm": 1.0,
}


@dataclasses.dataclass(frozen=True)
class RunConfig:
    """An algorithm with its settings, a network with its game, a seed, and any own optimiser."""

    algorithm: Algorithm
    network: Model
    seed: int = 0
    optimizer: Optimizer | None = None

    @classmethod
    def default(
        cls,
        algorithm: str,
        env: Env,
        seed: int = 0,
        *,
        network: Any = None,
        optimizer: Optimizer | None = None,
        **settings: Any,
    ) -> RunConfig:
        """A config that suits the game and the devices, but for what is given. See `train`."""
        check_choice("algorithm", algorithm, list(ALGORITHMS))
        check_count("seed", seed, least=0, most=2**32 - 1)
        settings = {k: v.item() if isinstance(v, np.generic) else v for k, v in settings.items()}
        if optimizer is not None:
            _check_optimizer(optimizer, settings)
        network = default_kind(env, settings) if network is None else network
        sizes = KINDS[network].limits if isinstance(network, str) and network in KINDS else {}
        known = [*sizes, *(field.name for field in dataclasses.fields(ALGORITHMS[algorithm]))]
        for name in settings:
            check_choice(f"setting of {algorithm}", name, known)
        if sizes:
            network = built_in(env, network, **{k: settings.pop(k) for k in sizes if k in settings})

        model = as_model(env, network)
        chosen = _defaults(algorithm, model) | settings
        return cls(ALGORITHMS[algorithm](**chosen), model, int(seed), optimizer)

    def key(self) -> Array:
        """The key that all of the run's randomness comes from."""
        return jax.random.key(np.uint32(self.seed))

    def initial_params(self) -> Any:
        """The untrained parameters of this seed."""
        return self.network.initial_params(self.key())

    def to_json(self) -> dict[str, Any]:
        """The config as plain data. Of a user's own code it says only what shapes that has."""
        env, optimizer = self.network.env, {"kind": "adam"}
        if env.shaping:
            raise ValueError("a run cannot record a shaped reward; PPO's setting is capture_scale")
        if env.draw_reward:
            raise ValueError("training takes a game to be zero-sum, so it has no draw_reward")
        if own := self.optimizer:
            state = jax.eval_shape(lambda: Learner.of(self.initial_params(), own).optimiser)
            optimizer = {"kind": OWN, "shapes": shapes_checksum(state)}
        game, rules = options_of(env)
        described = {
            "format_version": FORMAT_VERSION,
            "algorithm": self.algorithm.name,
            "game": game,
            "rules": rules,
            "starts": _describe_starts(env),
            "network": self.network.description(),
            "optimizer": optimizer,
            "settings": _settings_in_use(self.algorithm, optimizer),
            "seed": self.seed,
        }
        return _plain(described)


def upgraded(stored: dict[str, Any]) -> dict[str, Any]:
    """A stored config in today's format. A bad one raises a value, key or type error."""
    check_version(stored["format_version"], FORMAT_VERSION)
    if stored["format_version"] == 1:
        stored = stored | {
            "format_version": FORMAT_VERSION,
            "starts": None,
            "network": {"kind": "residual"} | stored["network"],
            "optimizer": {"kind": "adam"},
            "settings": _ADAM_OF_FORMAT_1 | stored["settings"],
        }
    env = env_of(stored)
    check_description(env, stored["network"])
    check_count("seed", stored["seed"], least=0, most=2**32 - 1)
    check_choice("algorithm", stored["algorithm"], list(ALGORITHMS))
    algorithm = ALGORITHMS[stored["algorithm"]](**stored["settings"])
    settings = _settings_in_use(algorithm, stored["optimizer"])
    return _plain(stored | {"rules": options_of(env)[1], "settings": settings})


def env_of(stored: dict[str, Any]) -> Env:
    """The game of a stored config or a weights file, from its opening."""
    return make(stored["game"], **stored["rules"])


def check_version(version: object, newest: int) -> None:
    """Raises a `ValueError` for a format that this release cannot read."""
    if version not in range(1, newest + 1):
        is_newer = isinstance(version, int) and version > newest
        raise ValueError(
            f"its format_version is {version!r}, and this xq_jax reads up to {newest}"
            + ": it needs a newer xq_jax" * is_newer
        )


def check_same(source: object, stored: dict[str, Any], wanted: dict[str, Any]) -> None:
    """Raises a `ValueError` that names the first entry in which a stored config differs."""
    for name, value in wanted.items():
        if isinstance(value, dict):
            check_same(source, stored[name], value)
        elif stored.get(name) != value:
            raise ValueError(
                f"{source} was trained with {name} {stored.get(name)!r}, not {value!r}"
            )


def _defaults(algorithm: str, network: Model) -> dict[str, Any]:
    """Where the settings that suit a network, its game and the devices differ from the class's."""
    is_flat = isinstance(network, FlatNetwork)
    chosen: dict[str, Any] = {}
    for applies, table in (
        (is_flat, _FOR_THE_FLAT_NETWORK),
        (not on_cpu(), _ON_ACCELERATORS),
        (is_flat and not on_cpu(), _FLAT_ON_ACCELERATORS),
        (is_small(network.env), _FOR_SMALL_GAMES),
    ):
        chosen |= table.get(algorithm, {}) if applies else {}
    return chosen | {k: chosen[k] * jax.device_count() for k in _FOR_EACH_DEVICE if k in chosen}


def _check_optimizer(optimizer: object, settings: dict[str, Any]) -> None:
    if not all(callable(getattr(optimizer, name, None)) for name in ("init", "update")):
        raise ValueError(
            "an optimizer is an optax transformation, such as optax.adamw(1e-3), "
            f"not a {type(optimizer).__name__}"
        )
    if idle := [name for name in settings if name in ADAM_SETTINGS]:
        raise ValueError(f"{idle[0]} is a setting of the built-in optimiser, not of your own")


def _settings_in_use(algorithm: Algorithm, optimizer: dict[str, str]) -> dict[str, Any]:
    idle = ADAM_SETTINGS if optimizer["kind"] == OWN else ()
    return {name: value for name, value in vars(algorithm).items() if name not in idle}


def _describe_starts(env: Env) -> str | None:
    if isinstance(env.starts, StartPositions):
        return f"{env.starts.count} positions, checksum {checksum(env.starts.fens)}"
    return None if env.starts is None else OWN


def _plain(described: dict[str, Any]) -> dict[str, Any]:
    """As it reads back from a file, with lists for tuples."""
    return dict(json.loads(json.dumps(described)))
