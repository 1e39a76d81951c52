import io
import os
import shlex
import sys

import chess
import chess.engine
import pytest

import xq_jax as xq
from xq_adapters.cli import main
from xq_adapters.uci import positions
from xq_adapters.uci.limits import Limits
from xq_adapters.uci.server import Server
from xq_jax.players import built_in

XQ = [sys.executable, "-c", "from xq_adapters.cli import run_and_exit as run; run()"]
MATE = "position fen 4k4/R8/9/9/9/9/9/9/1R7/3K5 w - - 0 1"


@pytest.fixture(autouse=True)
def _same_code(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))


def talk(env, *lines, player="alphabeta"):
    out = io.StringIO()
    Server(env, built_in(env, player), player, out).serve(io.StringIO("\n".join(lines)))
    return out.getvalue().splitlines()


def answers(said):
    return [line.removeprefix("bestmove ") for line in said if "bestmove" in line]


def test_python_chess_plays_analyses_stops_and_keeps_a_clock():
    limit, board = chess.engine.Limit, chess.Board()
    with chess.engine.SimpleEngine.popen_uci(
        [*XQ, "uci", "--game", "chess"], timeout=200
    ) as engine:
        engine.ping()
        while board.ply() < 6:
            board.push(engine.play(board, limit(white_clock=1, black_clock=1)).move)
        info = engine.analyse(board, limit(nodes=5000))
        assert (info["nodes"], info["pv"][0] in board.legal_moves) == (5000, True)
        only = list(board.legal_moves)[-1]
        assert engine.play(board, limit(depth=3), root_moves=[only]).move == only
        with engine.analysis(board) as endless:
            next(info for info in endless if info.get("depth", 0) >= 5)
        assert endless.wait().move in board.legal_moves
        board = chess.Board("8/5P1k/5K2/8/8/8/8/8 w - - 0 1")
        info = engine.analyse(board, limit(mate=2))
        assert (info["score"].white().mate(), info["pv"][0].uci()) == (2, "f7f8r")


def test_a_match_through_both_protocols(capsys):
    engine = f"{shlex.join(XQ)} uci 'greedy,blunders=0.1'"
    assert main(["match", engine, f"ucci:{engine}", "--games", "2", "--rule", "max_plies=30"]) == 0
    assert "Endings: max plies 2" in capsys.readouterr().out


def test_games_in_turn_replay_only_their_new_moves(env, monkeypatch):
    steps, step = [], xq.Env.step
    monkeypatch.setattr(xq.Env, "step", lambda *args: steps.append(args) or step(*args))
    monkeypatch.setattr(positions, "MOST_REMEMBERED", 2)
    known = positions.Positions(env)

    def replays(moves, style="iccs"):
        steps.clear()
        state, count = known.state_of(f"startpos moves {moves}".split(), style), len(steps)
        assert env.to_fen(state) == env.to_fen(env.from_fen(f"startpos moves {moves}"))
        return count

    games = "h2e2 h9g7", "b2e2 b9c7", "h2e2 h9g7 h0g2", "b2e2 b9c7 b0c2", "h2e2 h9g7 b0c2"
    assert [replays(moves) for moves in games] == [2, 2, 1, 1, 3]
    with pytest.raises(xq.IllegalMoveError, match="ply 4"):
        replays("h2e2 h9g7 b0c2 a9a0")
    with pytest.raises(ValueError, match="ply 1"):
        replays("h2e2 h9g7 b0c2", "uci")


def test_ranks_count_from_zero_unless_the_variant_is_set(env):
    search = MATE, "go searchmoves a8a7 b1b9"
    assert answers(talk(env, "uci", *search)) == ["b1b9"]
    variant = "setoption name UCI_Variant value xiangqi"
    said = talk(env, "uci", variant, MATE, "go searchmoves a9a8 b2b10")
    assert (answers(said), "score mate 1" in said[-2]) == (["b2b10"], True)


@pytest.mark.parametrize("player", ["alphabeta", "greedy"])
def test_ucci_bans_moves_until_the_next_position(env, player):
    position = "position fen 3k5/9/9/9/9/9/9/9/3p5/3K5 w"
    lines = position, "banmoves d0d1", "go time 1", position, "go depth 2", "position startpos"
    said = talk(env, "ucci", "setoption usemillisec true", *lines, "stop", "quit", player=player)
    assert ("ucciok" in said, said[-1]) == (True, "bye")
    assert answers(said)[::2] == ["d0e0", "nobestmove"]
    assert answers(said)[1] in ("d0e0", "d0d1")


def test_it_lives_on_after_bad_commands_and_never_moves_in_a_stale_position(env):
    bad = "dance", "setoption name Hash value 1", "position", "position startpos moves a0a9"
    said = talk(env, *bad, "go", MATE, "go depth x", "go sideways", "joho isready", "go")
    causes = (
        "'dance'",
        "Hash",
        "needs startpos",
        "'a0a9' is illegal",
        "refused",
        "'x'",
        "'sideways'",
    )
    complaints = [line for line in said if line.startswith("info string")]
    assert all(cause in line for cause, line in zip(causes, complaints, strict=True))
    assert answers(said)[:3] == ["0000"] * 3
    assert "readyok" in said
    assert env.from_fen(f"{MATE} moves {answers(said)[3]}").winner == 0


def test_an_answer_waits_for_stop_or_ponderhit(env):
    for go, release in ("go infinite", "stop"), ("go ponder movetime 1", "ponderhit"):
        said = talk(env, go, *["isready"] * 50, release, player="greedy")
        assert (said.count("readyok"), said[-1].split()[0]) == (50, "bestmove")


def test_a_move_gets_a_share_of_its_own_clock():
    def seconds(text, player=0, ticks=1000):
        return Limits.parse(text.split(), player, ticks).seconds

    assert 1 < seconds("wtime 60000 btime 600") < 3
    assert seconds("wtime 60000 btime 600 binc 5000", player=1) < 0.6
    assert 30 < seconds("wtime 60000 movestogo 1") < 60
    assert seconds("time 60 increment 2", ticks=1) == seconds("wtime 60000 winc 2000")
    assert seconds("movetime 250") == 0.25
