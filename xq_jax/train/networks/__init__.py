"""Networks: the built-in kinds, and a user's own."""

import copy
from collections.abc import Collection
from typing import Any

from xq_jax.core.env import Env
from xq_jax.train.networks.attacks import army_of
from xq_jax.train.networks.base import BuiltIn, Model
from xq_jax.train.networks.flat import FlatNetwork
from xq_jax.train.networks.own import OWN, OwnNetwork
from xq_jax.train.networks.residual import Network
from xq_jax.utils.checks import check_choice, check_count

KINDS: dict[str, type[BuiltIn]] = {network.kind: network for network in (FlatNetwork, Network)}


def default_kind(env: Env, settings: Collection[str] = ()) -> str:
    """The flat network where it can read the game, unless the settings name the other's sizes."""
    is_flat = army_of(env) and Network.limits.keys().isdisjoint(settings)
    return FlatNetwork.kind if is_flat else Network.kind


def built_in(env: Env, kind: str, **settings: Any) -> BuiltIn:
    """A built-in network that suits the game and the devices, but for the settings given."""
    check_choice("network", kind, list(KINDS))
    network = KINDS[kind]
    for name, value in settings.items():
        check_choice(f"setting of the {kind} network", name, list(network.limits))
        check_count(name, value, most=network.limits[name])
    settings = network.default_settings(env) | settings
    return network(env, **settings)


def as_model(env: Env, network: Any) -> Model:
    """Whatever `train` takes as its `network`, as a `Model` of this game."""
    match network:
        case str():
            return built_in(env, network)
        case BuiltIn():
            return network.clone(env=env)
        case OwnNetwork():
            return copy.replace(network, env=env)
    return OwnNetwork.of(env, network)


def check_description(env: Env, description: dict[str, Any]) -> None:
    """Raises a `ValueError` unless this is what `Model.description` might have given."""
    if description["kind"] != OWN:
        built_in(env, **description)


def described(source: object, env: Env, description: dict[str, Any]) -> BuiltIn:
    """The network that a file describes. A user's own is refused: files lead to no code."""
    if description["kind"] == OWN:
        raise ValueError(
            f"{source} was trained with a network of your own ({description.get('name')}): give it "
            "again, as network=... or by its module:name"
        )
    return built_in(env, **description)
