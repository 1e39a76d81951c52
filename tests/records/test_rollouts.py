"""Records of a rollout's games."""

import random

import chess
import jax
import numpy as np
import pytest
from helpers import BATCH, random_states, repeat

import xq_jax as xq
from xq_jax.records import from_rollout, read_games, write_games
from xq_jax.xla.trees import stack, take


def whole(transition):
    return transition


@pytest.fixture(scope="module")
def rolled_out():
    env = xq.make("tictactoe", max_plies=8)
    starts = env.from_fen(["X../.O./...", "XXX/OO./...", "startpos"])

    def clumsy(key, state):
        return jax.numpy.where(jax.random.bernoulli(key, 0.05), 9, env.sample_action(key, state))

    _, steps = xq.rollout(env, clumsy, jax.random.key(0), starts, 60, record=whole)
    return env, starts, steps


def test_each_finished_game_replays_to_its_ending(rolled_out):
    env, starts, steps = rolled_out
    records = from_rollout(env, steps)
    assert records == from_rollout(env, starts, xq.core.rollout.summarise(steps))
    boards, plies = np.nonzero((steps.reached.done & ~steps.state.done).T)
    ends = take(jax.device_get(steps.reached), (plies, boards))
    played = [env.from_fen(" ".join([r.fen, "moves", *r.moves])) for r in records]
    assert env.to_fen(stack(played)) == env.to_fen(ends)
    results = np.where(ends.truncated, "*", np.array(["1-0", "0-1", "1/2-1/2"])[ends.winner])
    assert [record.result for record in records] == results.tolist()
    assert {r.tags["Termination"] for r in records} == {"line", "max plies", "illegal action"}


def test_the_states_that_a_rollout_returned_are_refused_as_its_starts(rolled_out):
    env, _, steps = rolled_out
    with pytest.raises(ValueError, match="not those that it returned"):
        from_rollout(env, take(steps.reached, -1), xq.core.rollout.summarise(steps))


def test_only_transitions_tell_among_start_positions(rolled_out):
    env, starts, steps = rolled_out
    env = xq.with_start_positions(env, [".X./.../...", "startpos"])
    assert {record.fen[:3] for record in from_rollout(env, steps)} == {"X..", "..."}
    with pytest.raises(ValueError, match="pass the Transitions"):
        from_rollout(env, starts, xq.core.rollout.summarise(steps))


def test_xiangqi_games_can_be_written(env, tmp_path):
    states = [repeat(env.reset())]
    after, actions = zip(*random_states(env, 80), strict=True)
    steps = xq.Transition(stack(states + list(after[:-1])), np.stack(actions), None, stack(after))
    records = from_rollout(env, steps)
    assert 0 < len(records) == after[-1].done.sum() < BATCH
    write_games(tmp_path / "out.pgn", records)
    for record in read_games(tmp_path / "out.pgn"):
        end = env.from_fen(" ".join([record.fen, "moves", *record.moves]))
        assert xq.EndReason(int(end.end_reason)).label == record.tags["Termination"]


def test_chess_moves_are_spelled_without_the_simulator():
    rng, board = random.Random(1), chess.Board("4k3/1PP3pp/8/R7/r7/8/PP3pp1/3K4 b - - 0 1")
    setup, actions = xq.chess.text.parse_fen(board.fen()), []
    while not board.is_game_over():
        move = rng.choice(list(board.legal_moves))
        actions += xq.chess.text.spelled_actions(xq.chess.text.parse_fen(board.fen()), move.uci())
        board.push(move)
    moves = [move.uci() for move in board.move_stack]
    assert {len(move) for move in moves} == {4, 5}
    assert xq.chess.text.format_moves(setup, actions) == moves
