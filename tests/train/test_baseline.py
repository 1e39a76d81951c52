import json

import gymnasium
import numpy as np
import pytest
from small_runs import run

import xq_adapters  # noqa: F401
import xq_jax as xq
from xq_adapters.players import open_player
from xq_jax.matches import play_match
from xq_jax.train import load_weights, train
from xq_jax.train.run.loading import BASELINE_FILE


def test_it_is_small_and_beats_greedy_with_no_search(env):
    assert BASELINE_FILE.stat().st_size < 2_000_000
    players = open_player(env, "baseline,simulations=0"), open_player(env, "greedy")
    assert play_match(env, *players, 40).score > 0.85


def test_it_judges_under_other_rules_and_refuses_another_game():
    env = xq.make("xiangqi", no_capture_limit=60)
    state = env.from_fen("3k5/R8/9/9/9/9/9/9/1R7/4K4 w")
    policy, value = open_player(env, "baseline").opinion(env.num_actions, state)
    assert value > 0.9
    assert env.legal_mask(state)[policy.argmax()]
    with pytest.raises(ValueError, match="baseline is for the game 'xiangqi', not 'chess'"):
        open_player(xq.make("chess"), "baseline")


def test_it_is_a_gymnasium_opponent():
    with gymnasium.make("xq/Xiangqi-v0", opponent="baseline,simulations=0") as game:
        _, info = game.reset(seed=0)
        *_, terminated, _, info = game.step(int(info["action_mask"].argmax()))
        assert not terminated
        assert info["action_mask"].sum() > 20


def test_a_run_starts_from_it_and_plays_against_it(env, tmp_path):
    small = {"games": 8, "plies": 4, "updates": 2, "rating_share": 0, "show_progress": False}
    train("ppo", env, tmp_path, iterations=1, init="baseline", opponents="self,baseline", **small)
    theirs = load_weights("baseline").arrays
    for name, array in load_weights(tmp_path).arrays.items():
        assert 0 < np.abs(array - theirs[name]).max() < 0.01, name
    assert json.loads((tmp_path / "run.json").read_text())["init"] == "baseline"


def test_a_run_of_that_name_comes_first_but_no_other_folder_does(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "baseline").mkdir()
    assert load_weights("baseline").config["game"] == "xiangqi"
    run("ppo", "baseline", 0)
    assert load_weights("baseline").config["game"] == "tictactoe"
    with pytest.raises(ValueError, match="was trained with size 3, not 4"):
        open_player(xq.make("tictactoe", size=4), "baseline")
