"""Trained networks as players."""

import dataclasses
from typing import Any

import jax
from jax import Array

from xq_jax.core.env import Env
from xq_jax.core.state import State
from xq_jax.players import CompiledPlayer, Decision
from xq_jax.search import MAX_SIMULATIONS
from xq_jax.train.alphazero import AlphaZero, search_with
from xq_jax.train.config import env_of
from xq_jax.train.networks.base import Model
from xq_jax.train.run.loading import is_baseline, load_weights
from xq_jax.train.storage import Location
from xq_jax.utils.checks import check_count
from xq_jax.xla.trees import pick

SIMULATIONS = 64
_PRIOR_SCALE = 0.5
"""A trained policy is too sure of itself, and a search that trusts it less finds more tactics."""
_CPU_GROUP = 16
_CPU_ROOTS = 8
"""A search goes as deep as the deepest of its trees, so small groups waste the least."""


def load_player(
    folder: Location,
    env: Env | None = None,
    simulations: int | None = None,
    root_moves: int | None = None,
    *,
    iteration: int | None = None,
    network: Any = None,
    same_rules: bool = True,
) -> NetworkPlayer:
    """A run's latest checkpoint, or a weights file.

    Args:
        folder: the run's, or the file, or "baseline".
        env: the game that it is to play; by default the one that it was trained on.
        simulations: of search for each move; by default 64 for AlphaZero, and otherwise none.
        root_moves: see `search`.
        iteration: plays one of the run's snapshots instead.
        network: the user's own, as `train` was given it.
        same_rules: if false, `env` may have any rule options that the weights fit.
    """
    weights = load_weights(folder, iteration)
    env = env or env_of(weights.config)
    weights.check_game(env, same_rules=same_rules and not is_baseline(folder))
    if simulations is None:
        simulations = SIMULATIONS if weights.config["algorithm"] == AlphaZero.name else 0
    model = weights.network(env, network)
    return NetworkPlayer(model, weights.params(model), simulations, root_moves)


class NetworkPlayer(CompiledPlayer):
    """Plays the best move that a search finds.

    With no simulations it samples its policy, since the likeliest moves often go round in circles.

    Attributes:
        network, params: what it plays by.
    """

    def __init__(
        self, network: Model, params: Any, simulations: int = 0, root_moves: int | None = None
    ) -> None:
        check_count("simulations", simulations, least=0, most=MAX_SIMULATIONS)
        if root_moves is not None and not simulations:
            raise ValueError("root_moves needs a search: set simulations too")
        choose = _Choice(network, simulations, root_moves)
        super().__init__(choose, params, _CPU_ROOTS if simulations else _CPU_GROUP)
        self.network = network


@dataclasses.dataclass(frozen=True)
class _Choice:
    network: Model
    simulations: int
    root_moves: int | None

    def __call__(self, params: Any, key: Array, states: State) -> Decision:
        if self.simulations:
            found = search_with(
                self.network,
                params,
                key,
                states,
                self.simulations,
                _PRIOR_SCALE,
                root_moves=self.root_moves,
                explore=False,
            )
            return Decision(found.action, found.moves, found.weights, found.value)
        moves = jax.vmap(self.network.env.legal_actions)(states)
        logits, value = self.network.evaluate(params, states, moves)
        return Decision(
            pick(moves, jax.random.categorical(key, logits)), moves, jax.nn.softmax(logits), value
        )
