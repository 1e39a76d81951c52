"""Lists of FENs in and out."""

import random

import chess
import jax
import numpy as np
import pytest
from helpers import CHASE, START, midgame

import xq_jax as xq
from xq_jax.core import fen_batches
from xq_jax.xla.trees import stack, take


def assert_same(batch, states):
    jax.tree.map(
        lambda a, b: np.testing.assert_array_equal(a, b, strict=True), batch, stack(states)
    )


def test_a_batch_is_its_games_one_by_one(env):
    states = jax.device_get(midgame(env))
    fens = env.to_fen(states)
    assert fens == [env.to_fen(take(states, i)) for i in range(len(fens))]
    assert (
        env.to_fen(jax.tree.map(lambda a: a[:4].reshape(2, 2, *a.shape[1:]), states))[1]
        == fens[2:4]
    )
    black = env.to_fen(env.from_fen("startpos moves h2e2"))
    fens += [
        black,
        f"position fen {black[:-8]}",
        START.replace("N", "H").replace(" w - -", " r"),
        "startpos moves h2e2",
    ]
    assert_same(env.from_fen(fens), map(env.from_fen, fens))
    many = env.to_fen(env.from_fen(fens * 8))
    assert many == many[: len(fens)] * 8
    assert many[-1] == black


@pytest.mark.parametrize(
    ("game", "moves"),
    [
        ("xiangqi", CHASE),
        ("xiangqi", "炮二平五 H8+7 h0g2"),
        ("chess", "f3 e7e5 g4 Qh4#"),
        ("tictactoe", "a1 b1 a2 b2 a3"),
    ],
)
def test_moves_after_many_fens_are_played_side_by_side(monkeypatch, game, moves):
    env, moves = xq.make(game), moves.split()
    starts = "startpos", f"position fen {env.to_fen(env.reset())}"
    texts = [f"{s} moves {' '.join(moves[:n])}" for n in range(len(moves) + 1) for s in starts]
    alone = [env.from_fen(text) for text in texts]
    monkeypatch.delattr(fen_batches, "_one")
    assert_same(env.from_fen(texts * 12), alone * 12)


def damaged(rng, fen, letters):
    at = rng.randrange(len(fen))
    return fen[:at] + rng.choice(["", *letters]) + fen[at + rng.randrange(2) :]


def check_read_as_alone(game, texts):
    setups, is_read = game.parse_fens(texts)
    for index in np.flatnonzero(is_read):
        np.testing.assert_equal(take(setups, index), game.parse_fen(texts[index]))
    return setups, is_read


def test_a_damaged_fen_fares_in_a_batch_as_it_does_alone(env):
    rng = random.Random(0)
    texts = [damaged(rng, fen, "19/ KkAbPpRrw-") for fen in env.to_fen(midgame(env)) * 3]
    _, is_read = check_read_as_alone(env.game, texts + [""] * (2048 - len(texts)))
    assert 50 < is_read.sum() < 400


def test_chess_fens_sound_and_damaged():
    rng, game, fens = random.Random(0), xq.make("chess").game, []
    for _ in range(10):
        board = chess.Board()
        while len(board.move_stack) < 60 and not board.is_game_over():
            board.push(rng.choice(list(board.legal_moves)))
            fens.append(board.fen(en_passant="fen"))
    texts = fens + [damaged(rng, fen, "1368/ KkQqPpRrbw-") for fen in fens * 6]
    setups, is_read = check_read_as_alone(game, texts)
    assert is_read[: len(fens)].all()
    assert 300 < is_read[len(fens) :].sum() < 1500
    assert game.format_fens(setups)[: len(fens)] == fens


@pytest.mark.parametrize("index", [1, 2500])
@pytest.mark.parametrize(
    ("text", "error", "cause"),
    [
        ("R2k5/9/9/9/9/9/9/9/9/4K4 w", xq.FenError, "Black is in check"),
        ("9/9 w", xq.FenError, "the board needs 10 ranks"),
        ("startpos moves a0a5", xq.IllegalMoveError, "move 1"),
        ("startpos moves h2e2 what h0g2", xq.MalformedMoveError, "move 2"),
        (f"startpos moves {CHASE} b5b4", xq.IllegalMoveError, "move 14 .* after the end"),
    ],
)
def test_the_first_bad_fen_is_named_by_its_index(env, index, text, error, cause):
    with pytest.raises(error, match=f"at index {index}: {cause}") as caught:
        env.from_fen([START] * index + [text, "worse"])
    assert caught.value.index == index


def test_other_games_and_other_lists():
    env = xq.make("tictactoe")
    fens = ["X../.O./... x", "XXX/OO./... o"] * 20
    assert_same(batch := env.from_fen(iter(fens)), map(env.from_fen, fens))
    assert (env.to_fen(batch), env.to_fen(take(batch, slice(0)))) == (fens, [])
    with pytest.raises(xq.FenError, match="at index 40"):
        env.from_fen([*fens, "XXX"])
    with pytest.raises(ValueError, match="no FENs"):
        env.from_fen([])
    with pytest.raises(TypeError, match="at index 1: a FEN is a string, not float"):
        env.from_fen([fens[0], np.nan])
