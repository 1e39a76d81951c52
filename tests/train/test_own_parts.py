"""A user's networks, optimisers and start positions, and the pure parts of the trainer."""

import json

import chex
import flax.linen as nn
import jax
import jax.numpy as jnp
import optax
import pytest
from helpers import repeat
from own_networks import Perceptron, table
from small_runs import TICTACTOE

import xq_jax as xq
from xq_jax.train import PPO, Learner, as_model, load_player, train
from xq_jax.utils.imports import import_named

KEY = jax.random.key(0)
TABLE = as_model(TICTACTOE, table)


def test_a_module_and_an_optimiser_resume_as_if_unbroken(tmp_path):
    optimizer = optax.MultiSteps(optax.chain(optax.add_noise(0.1, 0.5, KEY), optax.adamw(0.01)), 3)
    network = as_model(TICTACTOE, Perceptron())
    own = {"network": network, "optimizer": optimizer, "games": 8, "updates": 2}

    def run(name, **options):
        options = own | {"iterations": 4, "show_progress": False} | options
        return train("ppo", TICTACTOE, tmp_path / name, **options)

    assert run("a", callback=lambda metrics, _: metrics["iteration"] == 2).iteration == 2
    resumed = run("a").learner.params
    chex.assert_trees_all_equal(resumed, run("b").learner.params)
    chex.assert_trees_all_equal(resumed, load_player(tmp_path / "a", network=Perceptron()).params)
    for options, cause in (
        ({"network": None}, r"a network of your own \(Perceptron\): give it again"),
        ({"network": table}, "another network"),
        ({"optimizer": None}, "your own optimizer, not the built-in"),
        ({"optimizer": optax.sgd(0.1)}, "another optimizer"),
        ({"optimizer": optax.sgd}, "an optimizer is an optax transformation"),
    ):
        with pytest.raises(ValueError, match=cause):
            run("a", **options)

    config = json.loads((tmp_path / "a/run.json").read_text())
    config["network"]["name"] = "own_networks:Perceptron"
    (tmp_path / "a/run.json").write_text(json.dumps(config))
    with pytest.raises(ValueError, match="give it again"):
        load_player(tmp_path / "a")


@pytest.mark.parametrize(
    ("network", "cause"),
    [
        (nn.Dense(3), "must return logits of shape"),
        (7, "a Flax Linen module or a pair of functions"),
        ("residue", "unknown network 'residue'"),
    ],
)
def test_what_is_no_network_is_refused_before_any_work(tmp_path, network, cause):
    with pytest.raises(ValueError, match=cause):
        train("ppo", TICTACTOE, tmp_path / "run", network=network)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["own_networks", "own_networks:Nothing", "no_such_module:x"])
def test_a_name_that_leads_nowhere_is_refused(name):
    with pytest.raises(ValueError, match=name):
        import_named(name)


def test_a_compact_network_is_masked_and_gives_the_whole_policy_too():
    params, seen = [jnp.arange(9.0), jnp.ones(())], TABLE.blank_observations()
    assert TABLE.run(params, seen)[0].tolist() == [list(range(9))]
    assert TABLE.run(params, seen, jnp.array([[4, 7, -1]]))[0].tolist() == [[4, 7, -1e9]]


def test_a_line_search_gets_the_loss_that_it_asks_for():
    optimizer = optax.chain(optax.sgd(8.0), optax.scale_by_backtracking_linesearch(20))
    moves, seen = jnp.zeros((1, 1), int), TABLE.blank_observations()

    def step(learner):
        return learner.descend(
            TABLE, optimizer, KEY, seen, moves, lambda _, value: ((value[0] - 1) ** 2, {})
        )

    learner, _ = jax.jit(step)(Learner.of(TABLE.initial_params(KEY), optimizer))
    assert 0 < learner.params[1] < 2  # the whole step would reach 16


def test_the_built_in_optimiser_is_optaxs_adamw():
    settings = {"schedule": "cosine", "decay_steps": 4, "final_share": 0.5, "weight_decay": 0.3}
    ours = PPO(learning_rate=0.1, max_gradient_norm=2, **settings).optimizer()
    rate, decayed = optax.cosine_decay_schedule(0.1, 4, 0.5), [True, False]
    adamw = optax.adamw(rate, b2=0.99, weight_decay=0.3, mask=decayed)

    def trained(optimizer):
        def step(carry, size):
            params, state = carry
            steps, state = optimizer.update([size * x for x in params], state, params)
            return (optax.apply_updates(params, steps), state), None

        params = [jnp.ones((2, 2)), jnp.ones(2)]
        return jax.lax.scan(step, (params, optimizer.init(params)), jnp.arange(1.0, 7))[0][0]

    expected = trained(optax.chain(optax.clip_by_global_norm(2), adamw))
    chex.assert_trees_all_close(trained(ours), expected, rtol=1e-5)
    linear = PPO(learning_rate=1, warmup_steps=2, schedule="linear", decay_steps=2, final_share=0)
    assert linear.rate(jnp.arange(6)).tolist() == [0.5, 1, 1, 0.5, 0, 0]
    endless = PPO(learning_rate=1, schedule="inverse_sqrt")
    assert endless.rate(jnp.array([0, 6000, 30_000])).tolist() == pytest.approx([1, 1 / 2, 1 / 4])


def test_each_game_begins_at_a_start_position_of_its_own():
    env = xq.with_start_positions(TICTACTOE, ["X../.../...", ".X./.../..."])
    states, _ = jax.jit(lambda: PPO(games=16).begin(env, KEY))()
    assert len({env.to_fen(xq.game_at(states, i)) for i in range(16)}) == 2


def test_opponents_take_turns_with_both_sides_and_a_snapshot_plays_by_its_own_weights():
    ppo = PPO(games=4, plies=2, opponents="self,snapshots")
    ours, theirs = ([99.0 * sign * jnp.arange(9), jnp.zeros(())] for sign in (1, -1))
    play = jax.jit(ppo.play, static_argnums=0)
    states, experience, _ = play(TABLE, ours, KEY, repeat(TICTACTOE.reset(), 4), theirs)
    boards = [TICTACTOE.to_fen(xq.game_at(states, i)).split()[0] for i in range(4)]
    assert boards == [".../.../.OX", "O../.../..X", ".../.../.OX", "X../.../..O"]
    assert experience.is_own.reshape(2, 4).tolist() == [[1, 1, 1, 0], [1, 0, 1, 1]]
