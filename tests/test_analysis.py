import json

import numpy as np
import pytest
from helpers import CHASE, play

import xq_jax as xq
from xq_adapters.cli import main
from xq_jax.analysis import Mistake, analyse_game, analyse_position
from xq_jax.players import built_in
from xq_jax.records import Record, write_games

TICTACTOE = xq.make("tictactoe")


def test_a_solved_game_gets_its_known_values_and_its_one_mistake():
    perfect = built_in(TICTACTOE, "perfect")
    replies = analyse_position(TICTACTOE, perfect, play(TICTACTOE, "b2", "startpos"), moves=9)
    assert [reply.value for reply in replies] == [0] * 4 + [-1] * 4
    assert {reply.move for reply in replies[:4]} == {"a1", "a3", "c1", "c3"}
    assert play(TICTACTOE, " ".join(["b2", *replies[-1].line]), "startpos").winner == 0
    review = analyse_game(TICTACTOE, perfect, Record("startpos", ["b2", "b3", "a3", "c1", "a1"]))
    np.testing.assert_array_equal(review.values, [0, 0, 1, 1, 1, 1])
    assert review.mistakes == [Mistake(2, "b3", review.mistakes[0].better, 1)]
    assert review.mistakes[0].better in ("a1", "a3", "c1", "c3")


def test_the_best_move_is_the_quickest_mate(env):
    state = env.from_fen("3k5/R8/9/9/9/9/9/9/1R7/4K4 w")
    best, *_ = analyse_position(env, built_in(env, "alphabeta"), state)
    assert (best.value, len(best.line), env.step(state, best.action).winner) == (1, 1, 0)


def test_a_record_may_play_past_a_repetition(capsys, tmp_path):
    moves = [*CHASE.split(), "b5b4", "d5d9", "e9d9"]  # which gives a chariot for an advisor
    write_games(tmp_path / "game.pgn", [Record(moves=moves)])
    assert main(["analyse", "alphabeta", str(tmp_path / "game.pgn"), "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["moves"], len(report["values"])) == (moves, len(moves) + 1)
    assert (15, "d5d9") in [(mistake["ply"], mistake["move"]) for mistake in report["mistakes"]]
    assert report["values"][-1] < -0.4
    assert main(["analyse", "alphabeta", str(tmp_path / "game.pgn"), "--ply", "15"]) == 0
    out, err = capsys.readouterr()
    assert ("Move  For Black  Line\ne9d9" in out, " positions" in err) == (True, True)


def test_progress_is_reported_up_to_its_total(env):
    player, reports = built_in(env, "alphabeta"), []
    analyse_position(env, player, env.reset(), plies=4, on_progress=lambda *r: reports.append(r))
    assert reports == [(done, 54) for done in (0, 32, 44, 49, 54)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["random"], "has no values"),
        (["perfect", "XXX/OO./..."], "no move to analyse: X wins"),
        (["perfect", "startpos", "--ply", "3"], "there is no ply 3"),
        (["perfect", "startpos", "--number", "2"], "there is no game 2"),
    ],
)
def test_what_cannot_be_analysed_says_why(capsys, arguments, cause):
    assert main(["analyse", *arguments, "--game", "tictactoe"]) == 2
    assert cause in capsys.readouterr().err
