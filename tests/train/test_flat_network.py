import chess
import jax
import numpy as np
import pytest

import xq_jax as xq
from xq_jax.train import RunConfig, as_model
from xq_jax.train.networks.attacks import Sight, army_of
from xq_jax.train.networks.features import read_board, read_moves
from xq_jax.xiangqi.board import TERRITORY
from xq_jax.xla import embedding


def positions(env, games=96):
    """Random games, of every age up to 120 plies."""

    def play(key, plies):
        def ply(number, state):
            after = env.step(state, env.sample_action(jax.random.fold_in(key, number), state))
            return jax.lax.cond(after.done | (number >= plies), lambda: state, lambda: after)

        return jax.lax.fori_loop(0, 120, ply, env.reset())

    keys = jax.random.split(jax.random.key(0), games)
    return jax.jit(jax.vmap(play))(keys, np.linspace(0, 120, games).astype(int))


def attacking_planes(env, states):
    """bool[B, cells, planes]: which planes attack each cell; and the observations, by cell."""
    army, observations = army_of(env), np.asarray(jax.vmap(env.observe)(states))
    pieces = observations[..., : 2 * army.kinds]
    planes = np.where(pieces.any(-1), pieces.argmax(-1), 2 * army.kinds).astype(np.uint8)
    found = np.asarray(
        jax.jit(lambda planes: Sight(army, planes).attackers())(planes.transpose(1, 2, 0))
    )
    found = found.reshape(-1, len(planes)).T[..., None] >> np.arange(2 * army.kinds) & 1
    return found == 1, planes.reshape(len(planes), -1)


def test_attacks_in_chess_are_those_of_python_chess():
    env = xq.make("chess")
    states = positions(env)
    for found, fen in zip(attacking_planes(env, states)[0], env.to_fen(states), strict=True):
        board = chess.Board(fen)
        board = board if board.turn else board.mirror()
        expected = np.zeros_like(found)
        for square, piece in board.piece_map().items():
            expected[list(board.attacks(square)), piece.piece_type - 1 + 6 * (not piece.color)] = 1
        assert (found == expected).all(), fen


def xiangqi_attacks(board, origin):
    """The points where the mover's piece could capture, by the rules as books word them."""
    kind, (rank, file) = xq.xiangqi.Kind(board[origin]).name, origin
    for target in np.ndindex(10, 9):
        up, across = target[0] - rank, target[1] - file
        shape = sorted((abs(up), abs(across)))
        in_palace = target[0] < 3 and 3 <= target[1] <= 5
        is_free = board[rank + int(up / 2), file + int(across / 2)] == 14
        ends = [slice(min(a, b), max(a, b) + 1) for a, b in zip(origin, target, strict=True)]
        screens = (board[tuple(ends)].ravel()[1:-1] != 14).sum()
        yield {
            "GENERAL": shape == [0, 1] and in_palace,
            "ADVISOR": shape == [1, 1] and in_palace,
            "ELEPHANT": shape == [2, 2] and is_free and target[0] < 5,
            "HORSE": shape == [1, 2] and is_free,
            "CHARIOT": shape[0] == 0 < shape[1] and screens == 0,
            "CANNON": shape[0] == 0 < shape[1] and screens == 1,
            "SOLDIER": shape == [0, 1] and (up == 1 or (up == 0 and rank >= 5)),
        }[kind]


def test_attacks_in_xiangqi_follow_the_rules_for_both_sides():
    env = xq.make("xiangqi")
    for found, planes in zip(*attacking_planes(env, positions(env, 48)), strict=True):
        turned = np.where(planes < 14, (planes + 7) % 14, 14)[::-1]
        for board, actual in (planes, found[:, :7]), (turned, found[::-1, 7:]):
            board, expected = board.reshape(10, 9), np.zeros_like(actual)
            for origin in map(tuple, np.argwhere(board < 7).tolist()):
                expected[:, board[origin]] |= np.array(list(xiangqi_attacks(board, origin)))
            assert (actual == expected).all()


def test_the_victims_from_a_cell_are_those_that_a_piece_there_would_attack():
    env = xq.make("xiangqi")
    boards = attacking_planes(env, positions(env, 48))[1][::8].reshape(-1, 10, 9)
    found = jax.jit(lambda planes: Sight(army_of(env), planes).victims())(boards.transpose(1, 2, 0))
    for victims, board in zip(np.moveaxis(found, -1, 0), boards, strict=True):
        for kind, square in np.argwhere(TERRITORY).tolist():
            origin, with_it = divmod(square, 9), board.copy()
            with_it[origin] = kind
            attacked = set(board.ravel()[list(xiangqi_attacks(with_it, origin))].tolist())
            assert victims[kind][origin] == sum(1 << k for k in range(7) if k + 7 in attacked)


def test_the_attacks_across_a_cell_are_those_that_emptying_or_filling_it_makes():
    env = xq.make("xiangqi")
    boards = attacking_planes(env, positions(env, 48))[1][4::12].reshape(-1, 10, 9)
    found = jax.jit(lambda planes: Sight(army_of(env), planes).crossings())(
        boards.transpose(1, 2, 0)
    )

    def attacks(board, cell, piece):
        """The pairs of a chariot, cannon or horse of the mover's, and an enemy that it attacks."""
        board = board.copy()
        board[cell] = piece
        return {
            (origin, target, board.flat[target] - 7)
            for origin in map(tuple, np.argwhere(np.isin(board, [3, 4, 5])).tolist())
            for target in np.flatnonzero(list(xiangqi_attacks(board, origin)))
            if 7 <= board.flat[target] < 14
        }

    assert all(np.any(crossing) for crossing in found)
    for (if_empty, if_filled), planes in zip(np.moveaxis(found, -1, 0), boards, strict=True):
        turned = np.where(planes < 14, (planes + 7) % 14, 14)[::-1]
        both = np.stack([if_empty, if_filled], -1)
        for board, actual in (planes, both >> 7), (turned, both[::-1] % 2**7):
            for cell in np.ndindex(10, 9):
                empty, filled = attacks(board, cell, 14), attacks(board, cell, 6)
                gains = empty - filled, filled - empty
                assert actual[cell].tolist() == [sum({1 << k for *_, k in gain}) for gain in gains]


def test_a_move_is_seen_to_check_when_it_does():
    env = xq.make("xiangqi")
    states = positions(env, 256)
    moves = jax.vmap(env.legal_actions)(states)

    @jax.jit
    def seen_and_real(states, moves):
        board = read_board(army_of(env), jax.vmap(env.observe)(states), env.observation_high)
        seen = read_moves(army_of(env), board, moves, env.game.action_targets).checks
        step = jax.vmap(
            jax.vmap(lambda state, move: env.step(state, move).position.in_check, (None, 0))
        )
        return seen, step(states, moves)

    seen, real = (flags[moves >= 0] for flags in seen_and_real(states, np.maximum(moves, 0)))
    assert real.sum() > 100
    assert seen[real].mean() > 0.97
    assert real[seen].mean() > 0.6  # a cannon that backs away counts as its own screen


def shaken(network):
    """Parameters that are nowhere zero."""
    rng = np.random.default_rng(0)
    return jax.tree.map(lambda x: rng.normal(0, 0.05, x.shape).astype(x.dtype), network.outline())


@pytest.mark.parametrize(("game", "rules"), [("xiangqi", {}), ("chess", {"history": 2})])
def test_listed_moves_get_the_logits_that_they_have_among_all_actions(game, rules):
    env = xq.make(game, **rules)
    network, states = as_model(env, "flat"), positions(env, 16)
    moves, evaluate = jax.vmap(env.legal_actions)(states), jax.jit(network.evaluate)
    listed, value = evaluate(shaken(network), states, moves)
    whole, same_value = evaluate(shaken(network), states)
    assert np.ptp(listed[moves >= 0]) > 1
    np.testing.assert_allclose(
        listed[moves >= 0], np.take_along_axis(whole, moves, 1)[moves >= 0], atol=1e-5
    )
    np.testing.assert_allclose(value, same_value, atol=1e-6)


def test_untrained_it_counts_the_material_and_prefers_no_move():
    env = xq.make("xiangqi")
    network = as_model(env, "flat")
    states = env.from_fen(["startpos", *(f"3k5/9/9/9/9/9/9/9/9/R3K4 {side}" for side in "wb")])
    logits, value = jax.jit(network.evaluate)(network.initial_params(jax.random.key(0)), states)
    assert not logits.any()
    np.testing.assert_allclose(value, np.tanh([0, 0.45, -0.45]), atol=1e-6)


@pytest.mark.parametrize("is_cpu", [True, False])
def test_each_backends_embedding_and_gradient_are_those_of_a_plain_sum(is_cpu, monkeypatch):
    monkeypatch.setattr(embedding, "on_cpu", lambda: is_cpu)
    rng = np.random.default_rng(0)
    table, rows = np.float32(rng.integers(-3, 4, (21, 5))), np.int32(rng.integers(0, 21, (4, 7)))
    found = jax.value_and_grad(lambda table: (embedding.embedded(table, rows) ** 2).sum())(table)
    expected = jax.value_and_grad(lambda table: (table[rows].sum(0) ** 2).sum())(table)
    jax.tree.map(np.testing.assert_allclose, found, expected)


@pytest.mark.parametrize(
    ("game", "settings", "kind"),
    [
        ("xiangqi", {}, "flat"),
        ("chess", {"width": 8}, "flat"),
        ("xiangqi", {"channels": 8}, "residual"),
        ("tictactoe", {}, "residual"),
    ],
)
def test_the_default_network_suits_the_game_and_the_sizes_given(game, settings, kind):
    assert RunConfig.default("ppo", xq.make(game), **settings).network.kind == kind


def test_the_flat_network_refuses_other_games():
    with pytest.raises(ValueError, match="for Xiangqi and chess"):
        as_model(xq.make("tictactoe"), "flat")
