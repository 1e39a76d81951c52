"""Players, which choose moves for a batch of games from the host. docs/players.md is the manual."""

from xq_jax.players.built_in import AlphaBetaPlayer, built_in
from xq_jax.players.compiled import CompiledPlayer, PolicyPlayer
from xq_jax.players.groups import CPU_GROUP, InGroups
from xq_jax.players.player import BASELINE, Decision, Player, Thought

__all__ = [
    "BASELINE",
    "CPU_GROUP",
    "AlphaBetaPlayer",
    "CompiledPlayer",
    "Decision",
    "InGroups",
    "Player",
    "PolicyPlayer",
    "Thought",
    "built_in",
]
