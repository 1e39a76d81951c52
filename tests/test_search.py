import functools

import jax
import jax.numpy as jnp
import mctx
import numpy as np
import pytest
from helpers import BATCH, CHASE, batched, midgame, play, random_states, repeat, stack

import xq_jax as xq
import xq_viz
from xq_jax.search import search

TICTACTOE = xq.make("tictactoe")


@functools.cache
def searcher(env, simulations=64, value=0.0, **options):
    def evaluate(states):
        games = len(states.step_count)
        # Illegal actions get the highest logits, so that only the mask keeps the search off them.
        return 5.0 * ~jax.vmap(env.legal_mask)(states), jnp.full(games, value)

    return jax.jit(
        lambda states: search(env, evaluate, jax.random.key(0), states, simulations, **options)
    )


def assert_walks_only_legal_edges(tree):
    live = np.asarray(tree.node_visits > 0) & ~tree.embeddings.state.done
    assert live.sum() > len(live)
    assert not (np.asarray(tree.children_visits) * (tree.embeddings.moves == -1))[live].any()


@pytest.mark.parametrize("method", ["gumbel", "puct"])
@pytest.mark.parametrize("explore", [False, True])
def test_it_wins_blocks_and_survives_the_end(method, explore):
    fens = "XX./OO./...", "XX./OO./X..", "XX./.O./...", "XOX/OXO/OX.", "XXX/OO./..."
    states = stack([TICTACTOE.from_fen(fen) for fen in fens])
    found = searcher(TICTACTOE, 200, method=method, explore=explore)(states)
    best = np.take_along_axis(np.asarray(found.moves), np.argmax(found.weights, 1)[:, None], 1)
    assert best.ravel().tolist() == [2, 5, 2, 8, -1]
    if not explore:
        assert found.action.tolist() == [2, 5, 2, 8, -1]
    np.testing.assert_allclose(found.weights.sum(1), [1, 1, 1, 1, 0], atol=1e-5)
    np.testing.assert_allclose(found.value[np.array([0, 1, 3, 4])], [1, 1, 1, 0], atol=0.15)
    assert_walks_only_legal_edges(found.tree)
    assert len(repr(found)) < 200
    assert repr(xq.game_at(found, 4)) == "X wins (line), so there is no move"
    assert xq_viz.picture(TICTACTOE, found).svg().count(">game ") == 5


def test_one_position_needs_no_batch_axis_and_shows_its_table():
    state = TICTACTOE.from_fen("XX./.O./...")
    found = searcher(TICTACTOE, 200, method="puct", explore=False)(state)
    assert (found.action.shape, found.policy.shape, found.policy.argmax()) == ((), (9,), 2)
    best, *others = found.candidates()
    assert (best.action, best.prior) == (2, pytest.approx(1 / 6))
    assert best.visits + sum(other.visits for other in others) == 200
    assert all(other.value < min(best.value, -0.3) for other in others)
    heading, columns, first, *_, line = repr(found).splitlines()
    assert heading.startswith("O plays c3")
    assert columns.split() == ["move", "policy", "visits", "value", "prior"]
    assert first.split()[::2] == ["c3", str(best.visits), "16.7%"]
    assert line.startswith("principal line: c3 a1 a2")  # each side has to block
    assert TICTACTOE.to_fen(found.state) == TICTACTOE.to_fen(state)

    svg = xq_viz.picture(TICTACTOE, found).svg()
    assert svg == xq_viz.picture(TICTACTOE, state, policy=found).svg()
    assert all(f">{text}" in svg for text in ("visits", best.visits, "principal line: c3 a1 a2"))


def test_a_truncated_game_keeps_its_value():
    capped = xq.make("tictactoe", max_plies=1)
    found = searcher(capped, value=0.5)(stack([capped.reset()]))
    np.testing.assert_allclose(found.value, [-0.5], atol=1e-6)


def test_xiangqi_is_searched_by_the_full_rules(env):
    chasing = play(env, CHASE[:-5])
    mating = env.from_fen("3k5/R8/9/9/9/9/9/9/1R7/4K4 w")
    found = searcher(env, 256, method="puct", explore=False)(stack([chasing, mating]))
    losing = np.asarray(found.moves[0] == env.parse_move(chasing, CHASE[-4:]))
    assert found.tree.summary().qvalues[0][losing].tolist() == [-1]
    assert env.step(mating, found.action[1]).winner == 0
    assert found.weights.shape == (2, env.max_moves)
    assert_walks_only_legal_edges(found.tree)


def test_bad_arguments_are_named():
    states, key = stack([TICTACTOE.reset()]), jax.random.key(0)
    with pytest.raises(ValueError, match=r"logits\[1, 9\] and value\[1\].* shape \(1, 1\)"):
        search(TICTACTOE, lambda _: (jnp.zeros((1, 9)), jnp.zeros((1, 1))), key, states)
    with pytest.raises(ValueError, match="a batch with one axis"):
        search(TICTACTOE, None, key, stack([states]))
    with pytest.raises(ValueError, match="simulations"):
        search(TICTACTOE, None, key, states, 0)


def test_a_win_is_played_however_little_the_prior_thinks_of_it():
    def evaluate(states):
        return jnp.zeros((1, 9)).at[0, 2].set(-30), jnp.zeros(1)

    state, key = TICTACTOE.from_fen("XX./OO./..."), jax.random.key(0)
    found = jax.jit(lambda: search(TICTACTOE, evaluate, key, state, explore=False))()
    assert (found.action, found.policy[2], found.value) == (2, 1, 1)


def test_the_default_search_plays_every_mate_in_one(env):
    """The positions are those in which a random move has mated."""
    before, mates = repeat(env.reset()), []
    for seed in range(3):
        for after, _ in random_states(env, 400, seed):
            mated = np.asarray((after.end_reason == xq.EndReason.CHECKMATE) & ~before.done)
            mates += [xq.game_at(before, i) for i in np.flatnonzero(mated)]
            before = jax.device_get(after)
    assert len(mates) > 200
    states = stack(mates[:BATCH])
    found = searcher(env, 400, explore=False)(states)
    winners = batched(env.step)(states, found.action).winner
    np.testing.assert_array_equal(winners, states.current_player)


@pytest.mark.parametrize(("options", "tried"), [({}, 4), ({"root_moves": 8}, 8)])
def test_a_small_budget_sees_replies(options, tried):
    found = searcher(TICTACTOE, 16, **options)(stack([TICTACTOE.reset()]))
    assert np.count_nonzero(found.tree.summary().visit_counts) == tried
    assert (found.tree.parents > 0).any()


@pytest.mark.parametrize("method", ["gumbel", "puct"])
def test_the_trees_are_those_that_mctx_grows(method):
    """On a board of 7 by 7, no game ends within the search."""
    env, key = xq.make("tictactoe", size=7), jax.random.key(0)
    states, weights = midgame(env, 3), jax.random.normal(key, (98, 50))

    def evaluate(states):
        outputs = jax.vmap(env.observe)(states).reshape(BATCH, -1) @ weights
        return outputs[:, 1:], jnp.tanh(outputs[:, 0])

    def examine(states):
        logits, value = evaluate(states)
        return {
            "prior_logits": jnp.where(jax.vmap(env.legal_mask)(states), logits, -1e9),
            "value": value,
        }

    def expand(_, __, actions, before):
        after, ones = jax.vmap(env.step)(before, actions), jnp.ones(BATCH)
        return mctx.RecurrentFnOutput(reward=0 * ones, discount=-ones, **examine(after)), after

    policy = {
        "gumbel": functools.partial(
            mctx.gumbel_muzero_policy, gumbel_scale=0, max_num_considered_actions=6
        ),
        "puct": functools.partial(mctx.muzero_policy, dirichlet_fraction=0.0),
    }[method]
    root = mctx.RootFnOutput(embedding=states, **examine(states))
    theirs = policy(None, key, root, expand, 24, ~jax.vmap(env.legal_mask)(states))
    ours = search(env, evaluate, key, states, 24, method=method, explore=False)
    expected = np.where(ours.moves < 0, 0, np.take_along_axis(theirs.action_weights, ours.moves, 1))
    # Sums in another order break a few ties the other way.
    assert np.isclose(ours.weights, expected, atol=1e-3).all(1).mean() > 0.97
    assert (
        np.isclose(ours.tree.node_values, theirs.search_tree.node_values, atol=1e-4).all(1).mean()
        > 0.97
    )
    assert method == "puct" or (ours.action == theirs.action).mean() > 0.97
