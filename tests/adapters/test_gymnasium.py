import copy
import dataclasses
import pickle
import re
import subprocess
import warnings

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers import vector as wrappers
from helpers import CHASE, START, finish, python

import xq_adapters.adversarial  # noqa: F401
import xq_jax as xq
from xq_jax import EndReason

IDS = XIANGQI, CHESS, TICTACTOE = "xq/Xiangqi-v0", "xq/Chess-v0", "xq/TicTacToe-v0"


def choose(rng, masks, slips=0.03):
    """Mostly legal actions."""
    legal = (rng.random(masks.shape) * masks).argmax(-1)
    return np.where(rng.random(len(masks)) < slips, 0, legal)


def assert_same_info(ours, theirs):
    assert ours.keys() == theirs.keys()
    for key in (key for key in ours if not key.startswith("_")):
        present = theirs[f"_{key}"]
        np.testing.assert_array_equal(ours[f"_{key}"], present)
        if isinstance(ours[key], dict):
            assert_same_info(ours[key], theirs[key])
        else:
            np.testing.assert_array_equal(ours[key][present], np.stack(theirs[key][present]))


@pytest.mark.parametrize("name", IDS)
def test_gymnasiums_own_checks(name, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        check_env(gymnasium.make(f"xq_adapters:{name}").unwrapped)


@pytest.mark.parametrize(
    ("name", "count", "mode", "options"),
    [
        *((TICTACTOE, 5, mode, {"max_plies": 7}) for mode in AutoresetMode),
        *((TICTACTOE, 33, mode, {"opponent": "random", "max_plies": 7}) for mode in AutoresetMode),
        (TICTACTOE, 5, AutoresetMode.SAME_STEP, {"max_episode_steps": 4}),
        (XIANGQI, 33, AutoresetMode.NEXT_STEP, {}),
    ],
)
def test_the_batch_equals_single_environments_step_for_step(name, count, mode, options):
    ours = gymnasium.make_vec(name, count, autoreset_mode=mode, **options)
    theirs = SyncVectorEnv([lambda: gymnasium.make(name, **options)] * count, autoreset_mode=mode)
    assert (ours.observation_space, ours.action_space) == (
        theirs.observation_space,
        theirs.action_space,
    )
    assert ours.metadata["autoreset_mode"] is mode
    rng, endings = np.random.default_rng(0), 0

    def both(method, *arguments, **keywords):
        *expected, expected_info = getattr(theirs, method)(*arguments, **copy.deepcopy(keywords))
        *found, info = getattr(ours, method)(*arguments, **keywords)
        for a, b in zip(found, expected, strict=True):
            np.testing.assert_array_equal(a, b)
        assert_same_info(info, expected_info)
        return found

    both("reset", seed=7)
    for _ in range(60):
        _, _, terminated, truncated = both("step", choose(rng, ours.action_masks()))
        ended = terminated | truncated
        endings += ended.sum()
        if mode == AutoresetMode.DISABLED and ended.any():
            both("reset", options={"reset_mask": ended})
    assert endings > count


@pytest.mark.parametrize("mode", AutoresetMode)
def test_episode_lengths_under_the_usual_wrappers(mode):
    games = gymnasium.make_vec(TICTACTOE, 5, autoreset_mode=mode, max_plies=7)
    games = wrappers.RecordEpisodeStatistics(games)
    if mode != AutoresetMode.SAME_STEP:  # which Gymnasium's observation wrappers refuse
        games = wrappers.FlattenObservation(games)
    games = wrappers.DictInfoToList(games)
    games.reset(seed=0)
    for _ in range(3):
        for action in 0, 3, 1, 4, 2:
            observations, rewards, terminated, _, infos = games.step([action] * 5)
        assert (observations[0].size, rewards[0], terminated[0]) == (18, 1, True)
        assert (infos[0]["episode"]["l"], infos[0]["episode"]["r"]) == (5, 1)
        if mode == AutoresetMode.NEXT_STEP:
            assert not games.step([-1] * 5)[2].any()
        elif mode == AutoresetMode.DISABLED:
            games.reset(options={"reset_mask": terminated})


@pytest.mark.parametrize(("moves", "winner"), [((0, 3, 1, 4, 2), 0), ((0, 3, 1, 4, 8, 5), 1)])
def test_the_reward_is_the_movers(moves, winner):
    game = gymnasium.make(TICTACTOE)
    game.reset()
    *_, (_, reward, terminated, truncated, info) = map(game.step, moves)
    assert (reward, terminated, truncated, info["end_reason"]) == (1, True, False, EndReason.LINE)
    assert info["rewards"].tolist() == [[1, -1], [-1, 1]][winner]


def test_a_move_can_lose_and_a_fen_keeps_its_moves():
    game = gymnasium.make(XIANGQI).unwrapped
    game.reset(options={"fen": f"{START} moves {CHASE[:-5]}"})
    action = game.simulator.parse_move(game.game_state, CHASE[-4:])
    _, reward, terminated, _, info = game.step(action)
    assert (reward, terminated, info["end_reason"]) == (-1, True, EndReason.PERPETUAL_CHASE)
    assert np.flatnonzero(game.action_masks()).tolist() == [0]  # which is ignored


def test_the_single_environment_equals_the_core(env):
    game, state, rng = gymnasium.make(XIANGQI), env.reset(), np.random.default_rng(0)
    observation, info = game.reset()
    while not state.done:
        np.testing.assert_array_equal(observation, env.observe(state))
        np.testing.assert_array_equal(info["action_mask"], env.legal_mask(state))
        action = rng.choice(np.flatnonzero(info["action_mask"]))
        observation, _, terminated, _, info = game.step(action)
        state = env.step(state, int(action))
    assert (terminated, info["end_reason"]) == (True, state.end_reason)


@pytest.mark.parametrize("action", [-1, 9, 2**32, np.uint64(2**63), np.array(2**32 + 1)])
def test_an_action_out_of_range_forfeits(action):
    game = gymnasium.make(TICTACTOE)
    game.reset()
    _, reward, terminated, _, info = game.step(action)
    assert (reward, terminated, info["end_reason"]) == (-1, True, EndReason.ILLEGAL_ACTION)


def test_a_cap_truncates_and_shows_the_last_position():
    games = gymnasium.make_vec(TICTACTOE, 5, autoreset_mode="SameStep", max_plies=7)
    games.reset()
    *_, (observations, _, terminated, truncated, info) = (
        games.step([action] * 5) for action in (0, 1, 2, 4, 3, 5, 7)
    )
    assert (terminated.any(), truncated.all()) == (False, True)
    assert (observations[0].sum(), info["final_obs"][0].sum()) == (0, 7)


def lowest(env):
    return lambda key, state: jnp.argmax(env.legal_mask(state))


@pytest.mark.parametrize(
    ("learner", "moves", "reward"), [("x", (4, 2, 6), 1), (1, (4, 2, 6), 1), ("O", (8, 7), -1)]
)
def test_against_a_policy_the_reward_is_the_learners(learner, moves, reward):
    game = gymnasium.make(TICTACTOE, opponent=lowest(xq.make("tictactoe")), learner=learner)
    _, info = game.reset()
    assert info["learner"] == info["current_player"] == (learner != "x")
    assert [game.step(move)[1:3] for move in moves][-2:] == [(0, False), (reward, True)]


def test_a_random_side_and_a_cap_on_the_learners_turn():
    games = gymnasium.make_vec(TICTACTOE, 33, opponent="random", max_plies=2)
    _, info = games.reset(seed=0)
    assert 5 < info["learner"].sum() < 28
    np.testing.assert_array_equal(games.reset(seed=0)[1]["action_mask"], info["action_mask"])
    assert (games.reset()[1]["action_mask"] != info["action_mask"]).any()
    *_, truncated, info = games.step(games.action_masks().argmax(1))
    assert truncated.all()
    np.testing.assert_array_equal(info["current_player"], info["learner"])


def test_a_new_environment_plays_the_opponents_present_weights():
    @dataclasses.dataclass
    class Agent:
        cell: int

        def __call__(self, key, state):
            return jnp.int32(self.cell)

    agent = Agent(0)
    for opponent in agent, agent.__call__:
        for agent.cell in 0, 8:
            _, info = gymnasium.make(TICTACTOE, opponent=opponent, learner=1).reset()
            assert info["action_mask"].argmin() == agent.cell


def test_the_greedy_opponent_captures():
    game = gymnasium.make(XIANGQI, opponent="greedy", learner="red").unwrapped
    game.reset(seed=0, options={"fen": "3k5/9/9/r8/9/9/9/9/N8/1R2K4 w"})
    game.step(game.simulator.parse_move(game.game_state, "b0b6"))
    assert game.simulator.to_fen(game.game_state).startswith("3k5/9/9/1r7/9/9/9/9/N8/4K4 w")


def test_a_loss_before_the_first_action_is_paid_with_it():
    game = gymnasium.make(TICTACTOE, opponent=lowest(xq.make("tictactoe")), learner="o")
    game.reset(options={"fen": "XX./OO./..."})
    assert [game.step(0)[1:3] for _ in range(2)] == [(-1, True), (0, True)]


@pytest.mark.parametrize("count", [5, 33])
def test_results_are_the_callers_to_keep_and_to_change(count):
    games = gymnasium.make_vec(TICTACTOE, count, max_plies=7)
    games.reset()
    first = games.step(np.zeros(count, int))
    kept = copy.deepcopy(first)
    second = games.step(np.ones(count, int))
    for array in jax.tree.leaves(second):
        array[...] = 1
    observations, *_, info = games.step(np.full(count, 2))
    assert (observations[0].sum(), info["action_mask"][0].sum(), info["current_player"][0]) == (
        3,
        6,
        1,
    )
    for a, b in zip(jax.tree.leaves(first), jax.tree.leaves(kept), strict=True):
        np.testing.assert_array_equal(a, b)


def test_a_copy_plays_on_alone():
    game = gymnasium.make(TICTACTOE)
    game.reset()
    game.step(0)
    twin = copy.deepcopy(game)
    assert (twin.step(1)[2], twin.step(1)[2], game.step(1)[2]) == (False, True, False)


def test_many_boards_start_from_their_own_fens():
    games = gymnasium.make_vec(TICTACTOE, 64)
    cells = [column + row for column in "abc" for row in "123"]
    fens = [f"startpos moves {a} {b}" for a in cells for b in cells if a != b][:60]
    fens = fens[:4] + fens
    games.reset(options={"fen": fens})
    env = games.simulator
    assert env.to_fen(games.game_state) == [env.to_fen(env.from_fen(fen)) for fen in fens]
    with pytest.raises(xq.FenError, match=r"already over: X wins.*XXX/OO"):
        games.reset(options={"fen": [*fens[1:], "XXX/OO./..."]})


def test_jax_arrays_and_a_fen_for_each_board():
    games = gymnasium.make_vec(
        TICTACTOE, 2, arrays="jax", autoreset_mode="SameStep", render_mode="ansi"
    )
    games.reset(options={"fen": ["XX./OO./...", "X../.../..."]})
    result = games.step(jnp.array([2, 2]))
    assert all(isinstance(leaf, jax.Array) for leaf in jax.tree.leaves(result))
    assert (result[1].tolist(), result[4]["_final_obs"].tolist()) == ([1, 0], [True, False])
    assert [frame.splitlines()[0] for frame in games.render()] == ["3  . . .", "3  X . O"]


@pytest.mark.parametrize(
    ("count", "mode", "opponent"),
    [(5, "NextStep", "random"), (33, "SameStep", "random"), (5, "Disabled", None)],
)
def test_kept_episodes_replay_to_the_endings_that_were_seen(count, mode, opponent):
    env = xq.with_start_positions(xq.make("tictactoe", max_plies=5), ["X../.../...", "startpos"])
    options = {"game": env, "opponent": opponent, "autoreset_mode": mode, "keep_episodes": 2}
    games, rng = gymnasium.make_vec(TICTACTOE, count, **options), np.random.default_rng(0)
    endings, (_, info) = [[] for _ in range(count)], games.reset(seed=0)
    for _ in range(24):
        seen, _, terminated, truncated, info = games.step(choose(rng, info["action_mask"], 0.2))
        final = info.get("final_obs", seen), info.get("final_info", info)["end_reason"]
        for board in np.flatnonzero(terminated | truncated):
            endings[board].append((final[0][board].tolist(), final[1][board]))
        if mode == "Disabled":
            _, info = games.reset(options={"reset_mask": terminated | truncated})
    assert len(games.episodes()) == 3 * count
    for board in range(count):
        lines = games.episodes(board)
        assert env.to_fen(lines[-1][-1]) == env.to_fen(xq.game_at(games.game_state, board))
        over = [(env.observe(x[-1]).tolist(), x.end_reason) for x in lines if x.end_reason]
        assert len(over) >= 2
        assert over == endings[board][-len(over) :]


def test_a_kept_episode_has_the_opponents_moves():
    def first_free(_, state):
        return xq.make("tictactoe").legal_mask(state).argmax()

    game = gymnasium.make(TICTACTOE, opponent=first_free, learner="o", keep_episodes=0)
    game.reset()
    game.reset()
    for action in 4, 8, 7:
        game.step(action)
    (line,) = game.unwrapped.episodes()
    assert (line.actions, line.title) == ((0, 4, 1, 8, 2), "opponent - learner")
    with pytest.raises(RuntimeError, match="keep_episodes=N"):
        gymnasium.make(TICTACTOE).unwrapped.episodes()


def test_chosen_boards_are_rendered_at_a_chosen_size():
    def frames(count, **options):
        games = gymnasium.make_vec(TICTACTOE, count, render_mode="rgb_array", **options)
        games.reset()
        games.step(np.arange(count) % 9)
        return np.array(games.render())

    every, chosen = frames(5, render_width=64), frames(5, render_width=64, render_boards=[3, 1])
    assert every.shape == chosen.shape == (5, every.shape[1], 64, 3)
    np.testing.assert_array_equal(chosen[:2], every[[3, 1]])
    assert not chosen[2:].any()
    assert (frames(5).shape[2], frames(33).shape[2]) == (480, 320)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"render_boards": [1]}, "each of render_boards.* 0 to 0"),
        ({"render_width": 8}, "render_width"),
        ({"keep_episodes": -1}, "keep_episodes"),
        ({"oponent": "random"}, "no option 'oponent'.* size.* opponent"),
        ({"opponent": "clever"}, "random, greedy"),
        ({"learner": 1}, "needs opponent"),
        ({"opponent": "random", "learner": "red"}, "x, o, random"),
        ({"autoreset_mode": "soon"}, "NextStep"),
        ({"num_envs": 0}, "num_envs"),
        ({"render_mode": "svg"}, "rgb_array"),
    ],
)
def test_bad_options_say_what_was_expected(options, cause):
    with pytest.raises(ValueError, match=cause):
        gymnasium.make_vec(TICTACTOE, **options)


def test_bad_calls_say_what_was_expected_and_change_nothing():
    games, game = gymnasium.make_vec(TICTACTOE, 5, max_plies=7), gymnasium.make(TICTACTOE).unwrapped
    with pytest.raises(RuntimeError, match="reset"):
        games.step([0] * 5)
    games.reset()
    game.reset()
    for call, error, cause in (
        (lambda: games.step([0] * 4), ValueError, r"integers of shape \(5,\)"),
        (lambda: games.step(np.zeros(5)), TypeError, "not float64"),
        (lambda: game.step("a1"), TypeError, "one integer"),
        (lambda: game.step(True), TypeError, "one integer"),
        (lambda: games.reset(options={"reset_mask": [1] * 5}), ValueError, r"bool\[5\]"),
        (lambda: games.reset(seed=[1, 2]), ValueError, "each of 5"),
        (lambda: game.reset(options={"FEN": ""}), ValueError, "takes fen"),
        (lambda: game.reset(options={"fen": "XXX/OO./..."}), xq.FenError, "already over"),
    ):
        with pytest.raises(error, match=cause):
            call()
    assert games.action_masks().all()
    assert game.action_masks().all()


@pytest.mark.parametrize("name", [TICTACTOE, "TicTacToe-v0"])
def test_an_environment_that_has_drawn_can_be_copied(name):
    game = gymnasium.make(name, render_mode="human").unwrapped
    game.reset()
    for twin in copy.deepcopy(game), pickle.loads(pickle.dumps(game)):
        assert not twin.step(4)[2]
        twin.close()
    assert not game.step(4)[2]
    game.close()


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_assigning_a_generator_seeds_it(make):
    game = make(TICTACTOE, opponent="random", learner="o")

    def openings(seed):
        game.np_random = np.random.default_rng(seed)
        return [int(game.reset()[1]["action_mask"].argmin()) for _ in range(12)]

    assert openings(1) == openings(1) != openings(2)


@pytest.mark.parametrize(
    ("context", "start", "works"),
    [(None, "", True), ("fork", "", False), (None, "jax.numpy.ones(1)", False)],
    ids=["default", "fork", "JAX started by the fork server"],
)
def test_workers_step_or_say_why_not(tmp_path, context, start, works):
    (tmp_path / "main.py").write_text(
        f"import gymnasium, jax\n{start}\nif __name__ == '__main__':\n"
        "    jax.numpy.ones(2)\n"
        f"    options = {{'context': {context!r}}}\n"
        f"    games = gymnasium.make_vec('xq_adapters:{TICTACTOE}', 2, 'async', options)\n"
        "    games.reset(seed=0)\n"
        "    print(games.step([4, 9])[1].tolist())\n"
    )
    out, err = finish(python(tmp_path / "main.py", stderr=subprocess.PIPE), 120)
    assert out == "[0.0, -1.0]\n" * works
    assert works or re.search("^RuntimeError: .*context='spawn'", err, re.MULTILINE)


@pytest.mark.parametrize("count", [2, 40])
def test_the_compact_form_says_what_the_dense_one_does(count):
    dense, compact = (
        gymnasium.make_vec("xq/TicTacToe-v0", count, compact=compact) for compact in (False, True)
    )
    outputs = [games.reset(seed=0) for games in (dense, compact)]
    for _ in range(12):
        (planes, *_, info), (packed, *_, compact_info) = outputs
        assert packed in compact.observation_space
        np.testing.assert_array_equal(compact.simulator.unpack_observation(packed), planes)
        legal = compact_info["legal_actions"]
        np.testing.assert_array_equal(
            (legal[..., None] == np.arange(9)).any(1), info["action_mask"]
        )
        outputs = [games.step(legal[:, 0]) for games in (dense, compact)]


@pytest.mark.parametrize("compact", [False, True])
def test_a_dict_observation_holds_what_info_did(compact):
    key = "legal_actions" if compact else "action_mask"
    plain, keyed = (
        gymnasium.make_vec(TICTACTOE, 2, compact=compact, mask_in_observation=moved)
        for moved in (False, True)
    )
    plain.reset(seed=0)
    assert keyed.reset(seed=0)[0] in keyed.observation_space
    for action in 0, 3, 1, 4, 2:
        (planes, *_, info), (seen, *_, rest) = (g.step([action] * 2) for g in (plain, keyed))
        assert seen in keyed.observation_space
        np.testing.assert_equal(seen, {"observation": planes, key: info[key]})
        assert info.keys() - rest.keys() == {key, f"_{key}"}
    if not compact:
        single = gymnasium.make(TICTACTOE, mask_in_observation=True)
        assert single.observation_space == keyed.single_observation_space
        assert single.reset()[0]["action_mask"].all()


def test_call_and_get_attr_answer_as_single_environments_do():
    options = {"max_plies": 7, "render_mode": "ansi"}
    ours = gymnasium.make_vec(TICTACTOE, 5, **options)
    theirs = SyncVectorEnv([lambda: gymnasium.make(TICTACTOE, **options)] * 5)
    for games in ours, theirs:
        games.reset(seed=0)
        games.step([0, 1, 2, 3, 9])
    for name in "action_masks", "render", "game_state", "action_space", "simulator", "render_mode":
        np.testing.assert_equal(ours.call(name), theirs.call(name))
    assert ours.get_attr("render_mode") == ("ansi",) * 5
    with pytest.raises(AttributeError, match="no 'colour'; it has action_masks"):
        ours.get_attr("colour")


def test_mixed_arrays_suit_the_wrappers_that_write_to_results():
    options = {"arrays": "mixed", "autoreset_mode": "SameStep", "mask_in_observation": True}
    games = wrappers.ClipReward(gymnasium.make_vec(TICTACTOE, 2, **options), -0.5, 0.5)
    games = wrappers.RecordEpisodeStatistics(games)
    games.reset(seed=0)
    *_, (seen, *_, info) = (games.step(jnp.full(2, action)) for action in (0, 3, 1, 4, 2))
    assert all(isinstance(array, jax.Array) for array in seen.values())
    assert info["episode"]["r"].tolist() == [0.5, 0.5]
    listed = wrappers.DictInfoToList(games.unwrapped).step([9, 0])[4]
    assert ["final_obs" in info for info in listed] == [True, False]


def test_a_large_result_is_reused_only_once_every_view_of_it_is_dropped():
    games = gymnasium.make_vec("xq/TicTacToe-v0", 1000, size=26)
    games.reset(seed=0)
    kept = games.step(np.full(1000, 0))[0][5]
    expected, addresses = kept.copy(), []
    for action in range(1, 9):
        observations = games.step(np.full(1000, action))[0]
        assert observations.sum() == 1000 * (action + 1)
        addresses.append(observations.ctypes.data)
    np.testing.assert_array_equal(kept, expected)
    assert len(set(addresses)) == 2
