"""Options, errors and episodes, on Xiangqi. What every game must do is in test_contract.py."""

import io
import subprocess
import sys

import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from helpers import CHASE, batched, play, repeat

import xq_jax as xq
from xq_jax import EndReason

MATED = "1R1k5/R8/9/9/9/9/9/9/9/4K4 b"


def test_shapes_and_dtypes(env):
    state = env.reset()
    described = {
        "bool[2880]": env.legal_mask(state),
        "int32[120]": env.legal_actions(state),
        "int32[]": env.sample_action(jax.random.key(0), state),
        "uint8[10,9,16]": env.observe(state),
        "float32[2]": state.rewards,
        "bool[]": state.terminated,
        "int8[]": state.end_reason,
    }
    assert [jax.typeof(array).str_short() for array in described.values()] == list(described)
    assert (env.num_actions, env.max_moves, env.observation_shape) == (2880, 120, (10, 9, 16))


def test_a_state_is_small(env):
    assert sum(leaf.nbytes for leaf in jax.tree.leaves(env.reset())) <= 1500


def test_equal_options_make_equal_frozen_environments(env):
    assert {env, xq.make("xiangqi", history=1)} == {env}
    assert env != xq.make("xiangqi", history=2)
    with pytest.raises(AttributeError):
        env.max_plies = 3


@pytest.mark.parametrize(
    ("game", "options", "message"),
    [
        ("shogi", {}, "unknown game 'shogi'"),
        ("xiangqi", {"histroy": 2}, "no option 'histroy'.*history"),
        ("xiangqi", {"history": 0}, "history must be"),
        ("xiangqi", {"history": 2.0}, "history must be"),
        ("xiangqi", {"no_capture_limit": 10**9}, "no_capture_limit must be"),
        ("xiangqi", {"max_plies": -1}, "max_plies must be"),
        ("xiangqi", {"adjudicate": "false"}, "adjudicate must be"),
    ],
)
def test_bad_options_are_named(game, options, message):
    with pytest.raises(ValueError, match=message):
        xq.make(game, **options)


@pytest.mark.parametrize("moves", ["", "h2e2"], ids=["red", "black"])
@pytest.mark.parametrize("action", [-1, 2880, 99999, 0, 31, 10 - 2880, 10 + 2880, -(2**31)])
def test_an_illegal_action_forfeits_and_leaves_the_board(env, moves, action):
    before = play(env, moves)
    after = env.step(before, action)
    assert after.terminated
    assert after.end_reason == EndReason.ILLEGAL_ACTION
    assert after.rewards.tolist() == ([1, -1] if moves else [-1, 1])
    assert after.current_player == before.current_player
    chex.assert_trees_all_equal(after.position, before.position)


def test_a_finished_game_stays_still_and_pays_zero(env):
    forfeited = env.step(env.reset(), -1)
    for state in env.from_fen(MATED), play(env, CHASE), forfeited:
        assert state.rewards.any()
        assert not env.legal_mask(state).any()
        assert (env.legal_actions(state) == -1).all()
        assert env.sample_action(jax.random.key(0), state) == -1
        for action in 10, -1:
            unpaid = state._replace(rewards=jnp.zeros(2))
            chex.assert_trees_all_equal(env.step(state, action), unpaid)


def test_a_state_saved_in_mid_cycle_keeps_its_turn_and_history(env):
    moves = CHASE.split()
    state = play(env, " ".join(moves[:9]))
    file = io.BytesIO()
    np.savez(file, *jax.tree.leaves(state))
    file.seek(0)
    loaded = jax.tree.unflatten(jax.tree.structure(env.reset()), np.load(file).values())
    np.testing.assert_array_equal(env.legal_mask(loaded), env.legal_mask(state))
    for move in moves[9:]:
        loaded = env.step(loaded, env.parse_move(loaded, move))
    chex.assert_trees_all_equal(loaded, play(env, CHASE))


def test_64_bit_mode_gives_the_same_states_and_wide_actions_do_not_wrap(env):
    *moves, last = CHASE.split()
    before = play(env, " ".join(moves))
    action, expected = env.parse_move(before, last), play(env, CHASE)
    with jax.enable_x64(True):
        chex.assert_trees_all_equal(env.step(before, action), expected, strict=True)
        assert env.step(before, action + 2**32).end_reason == EndReason.ILLEGAL_ACTION
        chex.assert_trees_all_equal_dtypes(jax.eval_shape(env.reset), before)
        assert env.sample_action(jax.random.key(0), before).dtype == np.int32


def test_a_batch_or_a_float_in_the_wrong_place_is_explained(env):
    batch = repeat(env.reset(), 3)
    for call in env.observe, env.legal_mask, lambda states: env.step(states, 10):
        with pytest.raises(ValueError, match=r"batch of shape \(3,\).*jax.vmap"):
            call(batch)
    for call in env.to_text, env.status:
        with pytest.raises(ValueError, match=r"batch of shape \(3,\): pick a game with .*game_at"):
            call(batch)
    with pytest.raises(TypeError, match="one integer, not float"):
        env.step(env.reset(), 10.0)


def test_game_at_refuses_a_game_that_is_not_there(env):
    batch = jax.device_put(repeat(env.reset(), 3))
    chex.assert_trees_all_equal(xq.game_at(batch, -1), env.reset())
    for index in (3,), (-4,), (0, 0):
        with pytest.raises(IndexError, match="no game"):
            xq.game_at(batch, *index)
    with pytest.raises(ValueError, match="one game's index"):
        xq.game_at(batch, batch.done)


def test_game_at_is_the_same_on_the_device_on_the_host_and_under_jit():
    rollout = {"ply": np.arange(24, dtype=np.int32).reshape(2, 3, 4), "none": None}
    traced = jax.jit(lambda batch: xq.game_at(batch, 1, -2))(rollout)
    found = [xq.game_at(batch, 1, -2) for batch in (rollout, jax.device_put(rollout))]
    assert [game["ply"].tolist() for game in (traced, *found)] == [[16, 17, 18, 19]] * 3
    assert [isinstance(game["ply"], jax.Array) for game in found] == [False, True]


def test_importing_and_help_start_no_backend_and_no_extra():
    script = """
import contextlib, sys, jax
settings = dict(jax.config.values)
import xq_jax
assert settings.items() <= jax.config.values.items()
assert not {"tqdm", "xq_adapters", "xq_viz", "pygame", "gymnasium"} & set(sys.modules)
xq_jax.make("xiangqi").observation_shape
from xq_adapters.cli import main
with contextlib.suppress(SystemExit):
    main(["--help"])
from jax._src import xla_bridge
assert not xla_bridge.backends_are_initialized()
assert not {"pygame", "flax", "pettingzoo"} & set(sys.modules)
"""
    path = f"import sys; sys.path[:0] = {sys.path!r}"
    result = subprocess.run([sys.executable, "-c", path + script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "selfplay" in result.stdout


def test_the_cpu_finishes_a_call_before_it_returns():
    """It fails if a new JAX drops the setting that `tune_cpu` relies on."""
    square = jnp.ones((600, 600), device=jax.devices("cpu")[0])
    assert jax.jit(lambda x: x @ x @ x)(square).is_ready()


def test_numpy_options_act_as_python_ones(env):
    options = xq.make("xiangqi", no_capture_limit=np.uint8(120), adjudicate=np.True_).game
    assert repr(options) == repr(env.game)


def test_a_state_of_other_options_or_an_empty_batch_is_refused(env):
    with pytest.raises(ValueError, match="another history"):
        xq.make("xiangqi", history=2).observe(env.reset())
    with pytest.raises(ValueError, match="smaller no_capture_limit"):
        xq.make("xiangqi", no_capture_limit=200).step(env.reset(), 10)
    with pytest.raises(ValueError, match="at least one game"):
        batched(env.step)(repeat(env.reset(), 0), np.zeros(0, np.int32))


@pytest.mark.parametrize("wide", [int, np.int64, np.uint64, np.array, lambda n: n * 2**40 + 4])
def test_a_wide_action_does_not_wrap_round_to_a_legal_one(wide):
    env, action = xq.make("tictactoe"), wide(2**32 + 4)
    assert env.step(env.reset(), action).end_reason == EndReason.ILLEGAL_ACTION
    reached = xq.step_and_reset(env, None, env.reset(), action).reached
    assert reached.end_reason == EndReason.ILLEGAL_ACTION
    assert env.mirror_action(action) == -1
