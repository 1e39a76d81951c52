"""Gumbel and PUCT search with a user's evaluator.

`B` is the batch of roots, and `M` is `env.max_moves`.
"""

import functools
from collections.abc import Callable
from typing import Any

import chex
import jax
import jax.numpy as jnp
import mctx
import numpy as np
from jax import Array

from xq_jax.core.env import Env
from xq_jax.core.move_set import NO_ACTION
from xq_jax.core.state import State
from xq_jax.search.result import SearchResult
from xq_jax.search.tree import Evaluation, Expand, Node, grow, plant
from xq_jax.utils.checks import check_choice, check_count
from xq_jax.xla.compiling import shard_index
from xq_jax.xla.kernels import materialise
from xq_jax.xla.promotion import current_promotion, standard_promotion
from xq_jax.xla.trees import pick, take

MAX_SIMULATIONS = 100_000
MASKED = -1e9
"""The logit of an unused slot. It is finite, so a position with no move gives no NaN."""
_LEAST_LEGAL = -1e4
_SIMULATIONS_A_ROOT_MOVE = 4
_NOISE_ALPHA, _NOISE_SHARE = 0.3, 0.25


def search(
    env: Env,
    evaluate: Callable[..., tuple[Array, Array]],
    key: Array,
    states: State,
    simulations: int = 32,
    *,
    method: str = "gumbel",
    root_moves: int | None = None,
    explore: bool = True,
    compact: bool = False,
) -> SearchResult:
    """Searches one position, or a batch. Consumes the key. Call it inside `jax.jit`.

    Args:
        evaluate: `states -> (logits[B, num_actions], value[B])`, both for the side to move.
            One position comes to it as a batch of one.
        method: "gumbel" or "puct".
        root_moves: how many moves Gumbel search tries at the root; by default one for every four
            simulations, so that a small budget sees replies and a large one sees every move.
        explore: adds noise at the root and samples the action, as self-play needs.
        compact: if true, `evaluate(states, moves)` gives logits[B, M] for those moves alone.
    """
    check_count("simulations", simulations, most=MAX_SIMULATIONS)
    check_choice("search method", method, ("gumbel", "puct"))
    if root_moves is not None:
        check_count("root_moves", root_moves)
        if method != "gumbel":
            raise ValueError("root_moves is for the gumbel method: puct may try any move")
    if states.end_reason.ndim > 1:
        shape = states.end_reason.shape
        raise ValueError(f"search takes one position or a batch with one axis, not shape {shape}")
    root_moves = min(root_moves or max(simulations // _SIMULATIONS_A_ROOT_MOVE, 2), env.max_moves)
    # One key may serve every device, and their noise must differ.
    key = jax.random.fold_in(key, shard_index((key, states)))
    options = simulations, method, root_moves, explore, compact
    run = functools.partial(_search, env, current_promotion(evaluate), key)
    if states.end_reason.ndim:
        return run(states, *options)
    return take(run(jax.tree.map(lambda leaf: jnp.asarray(leaf)[None], states), *options), 0)


@standard_promotion
def _search(
    env: Env,
    evaluate: Callable[..., tuple[Array, Array]],
    key: Array,
    states: State,
    simulations: int,
    method: str,
    root_moves: int,
    explore: bool,
    compact: bool,
) -> SearchResult:
    def examine(states: State) -> Evaluation:
        moves = materialise(jax.vmap(env.legal_actions)(states))
        logits, value = evaluate(states, moves) if compact else evaluate(states)
        _check_evaluation(logits, value, len(moves), env.max_moves if compact else env.num_actions)
        logits = logits if compact else jnp.take_along_axis(logits, moves, axis=1, mode="clip")
        logits = masked(jnp.maximum(logits.astype(np.float32), _LEAST_LEGAL), moves)
        value = jnp.where(states.terminated, 0, value.astype(np.float32))
        return Evaluation(Node(states, moves), logits, value)

    def expand(parent: Node, slots: Array) -> tuple[Evaluation, Array, Array]:
        child = examine(jax.vmap(env.step)(parent.state, pick(parent.moves, slots)))
        after = child.node.state
        discount = jnp.where(after.terminated | parent.state.done, np.float32(0), np.float32(-1))
        return child, pick(after.rewards, parent.state.current_player), discount

    root = examine(states)
    if method == "gumbel":
        trees, slots, weights = _gumbel(key, root, expand, simulations, explore, root_moves)
    else:
        trees, slots, weights = _puct(key, root, expand, simulations, explore)
    moves, summary = root.node.moves, trees.summary()
    weights = jnp.where(moves == NO_ACTION, 0, weights)
    tried = jnp.where(summary.visit_counts > 0, weights, 0)
    value = (tried * summary.qvalues).sum(1) / jnp.maximum(tried.sum(1), np.finfo(np.float32).tiny)
    return SearchResult(pick(moves, slots), moves, weights, value, trees, env)


def _gumbel(
    key: Array, root: Evaluation, expand: Expand, simulations: int, explore: bool, root_moves: int
) -> tuple[Any, Array, Array]:
    """Gumbel AlphaZero's trees, its choice of slot, and its improved policy."""
    noise_key, key = jax.random.split(key)
    noise = explore * jax.random.gumbel(noise_key, root.logits.shape, np.float32)
    halving = functools.partial(
        mctx.gumbel_muzero_root_action_selection,
        num_simulations=simulations,
        max_num_considered_actions=root_moves,
    )
    below = functools.partial(mctx.gumbel_muzero_interior_action_selection, depth=1)
    trees = plant(root, simulations, mctx.GumbelMuZeroExtraData(root_gumbel=noise))
    trees = grow(key, trees, expand, halving, below)
    improved = root.logits + jax.vmap(mctx.qtransform_completed_by_mix_value, (0, None))(trees, 0)
    is_finalist = _most_visited(trees)
    if not explore:
        # A value can outweigh only so much of a prior, and a poor prior must not cost a win.
        wins = _wins_at_once(trees)
        has_win = wins.any(1, keepdims=True)
        is_finalist = jnp.where(has_win, wins, is_finalist)
        improved = jnp.where(has_win & ~wins, MASKED, improved)
    slots = jnp.where(is_finalist, improved + noise, -jnp.inf).argmax(1)
    return trees, slots, jax.nn.softmax(improved)


def _puct(
    key: Array, root: Evaluation, expand: Expand, simulations: int, explore: bool
) -> tuple[Any, Array, Array]:
    """AlphaZero's trees, its choice of slot, and the shares of its visits."""
    noise_key, choice_key, key = jax.random.split(key, 3)
    if explore:
        root = root._replace(logits=_with_dirichlet_noise(noise_key, root.logits, root.node.moves))
    rules = (functools.partial(mctx.muzero_action_selection, depth=depth) for depth in (0, 1))
    trees = grow(key, plant(root, simulations, None), expand, *rules)
    shares = trees.summary().visit_probs
    chances = shares if explore else _most_visited(trees).astype(np.float32)
    return trees, jax.random.categorical(choice_key, jnp.log(chances)), shares


def _most_visited(trees: Any) -> Array:
    visits = trees.children_visits[:, 0]
    return jnp.equal(visits, visits.max(1, keepdims=True))


def _wins_at_once(trees: Any) -> Array:
    """bool[B, M]: the root's moves that have been tried, and have won the game."""
    nodes, children = trees.embeddings.state, trees.children_index[:, 0]
    winners = jnp.take_along_axis(nodes.winner, children, 1, mode="clip")
    return jnp.logical_and(children > 0, winners == nodes.current_player[:, :1])


def _check_evaluation(logits: Array, value: Array, games: int, actions: int) -> None:
    try:
        chex.assert_shape([logits, value], [(games, actions), (games,)])
    except AssertionError as error:
        raise ValueError(
            f"evaluate must give logits[{games}, {actions}] and value[{games}]: {error}"
        ) from None


def masked(logits: Array, moves: Array) -> Array:
    """Logits `[..., M]` that give the unused slots no weight."""
    return jnp.where(moves == NO_ACTION, MASKED, logits)


def _with_dirichlet_noise(key: Array, logits: Array, moves: Array) -> Array:
    """mctx's own noise would spend most of its weight on unused slots."""
    noise = jax.nn.log_softmax(
        masked(jax.random.loggamma(key, _NOISE_ALPHA, logits.shape, np.float32), moves)
    )
    priors = jax.nn.log_softmax(logits) + np.float32(np.log(1 - _NOISE_SHARE))
    return jnp.logaddexp(priors, noise + np.float32(np.log(_NOISE_SHARE)))
