"""The CPU's hints still shape its programs, and an accelerator's branches give the same results."""

import re
from unittest import mock

import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from helpers import DATA, finish, midgame, python, read_cases, repeat, replay

import xq_jax as xq
from xq_jax.train import Network, RunConfig
from xq_jax.xiangqi import threats
from xq_jax.xla.kernels import materialise


@pytest.fixture
def as_accelerator():
    """A patch under which our code takes an accelerator's branches, on the CPU."""
    jax.clear_caches()
    with mock.patch("jax.default_backend", return_value="gpu"):
        yield
    jax.clear_caches()


def test_a_materialised_value_is_computed_once_and_by_its_own_kernel():
    def kernels(boundary):
        """The operations of each kernel that holds the shared value."""
        program = jax.jit(lambda x: [(y := boundary(x ^ 7)) + 1, y * 3]).lower(np.arange(1000))
        blocks = program.compile().as_text().split("\n}")
        return [re.findall(r" (xor|add|multiply)\(", block) for block in blocks if " xor(" in block]

    assert kernels(materialise) == [["xor"]]
    assert sorted(kernels(lambda same: same)) == [["xor", "add"], ["xor", "multiply"]]


def test_the_steps_kernels_stay_small(free_env):
    """Without the hint, XLA copies the move generator into each kernel that reads its results."""
    states = repeat(free_env.reset())
    program = jax.jit(jax.vmap(free_env.step)).lower(states, states.step_count).compile().as_text()
    assert 0 < program.count(" popcnt(") <= 10


@pytest.mark.parametrize("game", ["xiangqi", "chess"])
def test_an_accelerators_step_equals_the_cpus(game, request):
    env = xq.make(game, history=2)

    def played():
        states = midgame(env, 30)
        return jax.device_get(
            (states, jax.vmap(env.legal_mask)(states), jax.vmap(env.observe)(states))
        )

    expected = played()
    request.getfixturevalue("as_accelerator")
    chex.assert_trees_all_equal(played(), expected)


@pytest.mark.parametrize(
    "boards_a_test", [threats._BOARDS_A_TEST, 1000], ids=["usual", "few tests"]
)
@pytest.mark.usefixtures("as_accelerator")
def test_an_accelerators_rulings(env, monkeypatch, boards_a_test):
    monkeypatch.setattr(threats, "_BOARDS_A_TEST", boards_a_test)
    cases = read_cases(DATA / "book.jsonl") + read_cases(DATA / "cycles.jsonl")[::2]
    *_, states = replay(env, [(case["fen"], case["moves"]) for case in cases])
    winners = [{"red": 0, "black": 1, "draw": -1}[c.get("ours", c["result"])] for c in cases]
    assert states.winner[: len(cases)].tolist() == winners
    assert states.step_count[: len(cases)].tolist() == [len(case["moves"]) for case in cases]


@pytest.mark.usefixtures("as_accelerator")
def test_an_accelerators_network_computes_in_bfloat16_and_answers_in_float32(env):
    assert RunConfig.default("ppo", env).network.width == 256
    assert RunConfig.default("ppo", env, network="residual").network.channels == 128
    network, states = Network(env, 4, 1), repeat(env.reset(), 2)
    params = network.initial_params(jax.random.key(0))
    assert "bf16" in jax.jit(network.evaluate).lower(params, states).as_text()
    gradients = jax.jit(jax.grad(lambda p: sum(map(jnp.sum, network.evaluate(p, states)))))(params)
    chex.assert_type(jax.tree.leaves(gradients), np.float32)
    chex.assert_tree_all_finite(gradients)


def test_only_tune_cpu_changes_the_process():
    script = """
import ctypes, jax, xq_jax as xq
calls, load = [], ctypes.CDLL
ctypes.CDLL = lambda name, *a, **k: calls.append(name) or load(name, *a, **k)
env = xq.make("tictactoe")
env.step(env.reset(), 0)
print(None in calls, jax.config.values["jax_cpu_enable_async_dispatch"])
xq.tune_cpu()
print(None in calls, jax.config.values["jax_cpu_enable_async_dispatch"])
"""
    assert finish(python(script))[0].split() == ["False", "True", "True", "False"]
