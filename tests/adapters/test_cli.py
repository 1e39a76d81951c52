import functools
import importlib.util
import json
import os
import re
import signal
import subprocess
import sys

import pytest
from helpers import finish, play, xq_command

from xq_adapters.cli import main, selfplay
from xq_jax import EndReason
from xq_jax.core import timing
from xq_jax.records import Record, read_games

SMALL = ["selfplay", "--games", "40", "--batch", "16"]


def run_json(capsys, *arguments):
    assert main([*arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_selfplay_reports_exactly_the_games_asked_for_and_obeys_the_seed(capsys):
    first, again, other = (run_json(capsys, *SMALL, "--seed", seed) for seed in "112")
    assert (
        first["games"] == sum(first["results"].values()) == sum(first["end_reasons"].values()) == 40
    )
    assert first["steps_per_second"] == pytest.approx(first["steps"] / first["seconds"])
    assert "illegal_action" not in first["end_reasons"]
    assert first["steps"] == again["steps"] != other["steps"]


def test_selfplay_prints_a_report_and_a_progress_bar(capsys):
    assert main(SMALL) == 0
    out, err = capsys.readouterr()
    assert out.startswith("40 games, ")
    assert all(words in out for words in ("steps a second", "red", "draw", "checkmate"))
    assert "/40" in err


@pytest.mark.parametrize(
    ("game", "replies", "first"), [("chess", 400, "white"), ("tictactoe", 72, "x")]
)
def test_other_games(capsys, game, replies, first):
    assert run_json(capsys, "perft", "--game", game, "--depth", "2")["counts"][1] == replies
    report = run_json(capsys, *SMALL, "--game", game)
    assert (sum(report["results"].values()), next(iter(report["results"]))) == (40, first)


def test_bench_reports_each_size(capsys, monkeypatch):
    monkeypatch.setattr(timing, "measure", functools.partial(timing.measure, seconds=0))
    report = run_json(capsys, "bench", "--game", "tictactoe", "--batch", "1", "8")
    assert [result["batch"] for result in report["results"]] == [1, 8]
    assert main(["bench", "--game", "tictactoe", "--batch", "8"]) == 0
    assert capsys.readouterr().out.splitlines()[-1].split()[0] == "8"


def test_perft(capsys):
    fen = "5a3/3k5/3aR4/9/5r3/5h3/9/3A1A3/5K3/2EC2E2 w"
    assert run_json(capsys, "perft", fen, "--depth", "3")["counts"] == [25, 424, 9850]
    assert main(["perft", "--depth", "2"]) == 0
    out, err = capsys.readouterr()
    assert (out.endswith("depth 1: 44\ndepth 2: 1920\n"), "0%|" in err) == (True, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "COMMAND"),
        (["selfplay", "--games", "0"], "--games: expected a whole number from 1"),
        (["selfplay", "--batch", "99999999999"], "--batch"),
        (["selfplay", "--seed", "x"], "--seed"),
        (["perft", "--depth", "100"], "--depth"),
        (["perft", "9/9/9/9/9/9/9/9/9/4K4 w"], "Black has no general"),
        (["view", "9/9/9/9/9/9/9/9/9/4K4 w"], "Black has no general"),
        (["view", "missing.pgn"], "missing.pgn"),
        (["view", "startpos", "moves", "h2e2", "a0a1"], "ply 2: 'a0a1' is illegal"),
        (["view", "--ply", "1"], "the game has 0"),
        (["view", "--save", "out.pgn"], ".png"),
        (["view", "--save", "out.png", "--width", "0"], "--width"),
        (["play", "--as", "white"], "red, black"),
        (["match", "greedy,depth=2", "random"], "unknown option of greedy"),
        (["selfplai"], "maybe you meant 'selfplay'"),
        (["match", "random", "perfect"], "only TicTacToe"),
        (["match", "random", "missing/folder"], "no player 'missing/folder'"),
        (["match", "random", "random", "--games", "0"], "--games"),
        (["train", "ppo", "--out", "unused", "--minutes", "nan"], "minutes"),
        (["train", "ppo", "--out", "unused", "--set", "games=99999999999"], "games"),
        (["train", "alphazero", "--out", "unused", "--set", "simulations=200000"], "simulations"),
        (["train", "ppo", "--out", "unused", "--records", "missing.pgn"], "missing.pgn"),
        (["train", "ppo", "--out", "unused", "--processes", "2"], "--coordinator"),
        (["play", "clever"], "random, greedy"),
    ],
)
def test_bad_input_gets_one_line_and_a_failing_status(capsys, arguments, cause):
    assert main(arguments) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert cause in err


@pytest.mark.parametrize(
    ("content", "cause"), [(b"\n", "holds no game"), (bytes(range(256)), "not text")]
)
def test_a_chess_file_that_holds_no_game_is_named(capsys, tmp_path, content, cause):
    (tmp_path / "games.txt").write_bytes(content)
    assert main(["view", "--game", "chess", str(tmp_path / "games.txt")]) == 2
    assert re.search(f"games.txt: it .*{cause}", capsys.readouterr().err)


def test_ctrl_c_gets_one_line(capsys, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(selfplay, "run", interrupt)
    assert main(["selfplay"]) == 130
    assert capsys.readouterr().err == "xq: interrupted\n"


def test_saved_games_replay_to_the_reported_endings(capsys, tmp_path, env):
    report = run_json(capsys, *SMALL, "--save", str(tmp_path / "games.pgn"), "--notation", "wxf")
    games = list(read_games(tmp_path / "games.pgn"))
    assert (len(games), sum(len(game.moves) for game in games)) == (40, report["steps"])
    for game in games:
        state = play(env, " ".join(game.moves))
        assert game.tags["Termination"] == EndReason(int(state.end_reason)).label
        assert game.result == ["1-0", "0-1", "1/2-1/2"][state.winner]


def test_convert(capsys, tmp_path):
    source, output = tmp_path / "in.txt", tmp_path / "out.pgn"
    source.write_text("1. C2=5 H8+7 1-0\n1. C2=5 H8+8 0-1")
    output.write_text("old")
    assert main(["convert", str(source), str(output), "--force"]) == 2
    assert re.search(r"in.txt, game 2, ply 2: 'H8\+8'.*--skip-bad", capsys.readouterr().err)
    assert main(["convert", str(source), str(source), "--skip-bad", "--force"]) == 2
    assert main(["convert", str(tmp_path / "missing"), str(output)]) == 2
    assert output.read_text() == "old"
    options = "--skip-bad", "--to", "chinese", "--force"
    report = run_json(capsys, "convert", str(source), str(output), *options)
    assert report == {"games": 1, "skipped": 1}
    assert "\n1. 炮二平五 马８进７\n1-0\n" in output.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("package", "statement", "extra"),
    [
        ("pygame", "exit(main(['view']))", "viz"),
        ("flax", "exit(main(['train', 'ppo', '--out', 'unused']))", "train"),
        ("gymnasium", "import xq_adapters.pettingzoo", "gym"),
    ],
)
def test_a_missing_extra_names_its_install_command(package, statement, extra):
    script = f"import sys; sys.path[:0] = {sys.path!r}; sys.modules[{package!r}] = None\n"
    script += f"from xq_adapters.cli import main\n{statement}"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode
    assert f"pip install '.[{extra}]'" in result.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    "command",
    [
        "convert in.txt",
        "selfplay --save",
        "match random random --save",
        "view --save",
        "play --save",
    ],
)
def test_an_output_is_checked_before_any_work(capsys, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    for name in "in.txt", "mine.png", "locked.png":
        (tmp_path / name).write_text("1. h2e2")
    (tmp_path / "locked.png").chmod(0o444)
    (tmp_path / "loop.png").symlink_to("loop.png")
    for output, cause in (
        (["mine.png"], "add --force"),
        (["locked.png", "--force"], "read-only"),
        (["loop.png", "--force"], "symbolic links"),
        (["missing/a.png"], "no such folder"),
    ):
        assert main([*command.split(), *output]) == 2
        out, err = capsys.readouterr()
        assert (out, err.count("\n"), cause in err) == ("", 1, True)
    assert (tmp_path / "mine.png").read_text() == (tmp_path / "locked.png").read_text() == "1. h2e2"


def test_ctrl_c_keeps_the_finished_games_of_self_play(capsys, tmp_path, monkeypatch):
    def interrupted(*arguments, **options):
        signal.raise_signal(signal.SIGINT)
        monkeypatch.undo()
        return Record.from_actions(*arguments, **options)

    monkeypatch.setattr(Record, "from_actions", interrupted)
    assert main([*SMALL, "--json", "--save", str(tmp_path / "games.pgn")]) == 130
    games = json.loads(capsys.readouterr().out)["games"]
    assert 0 < games == len(list(read_games(tmp_path / "games.pgn"))) < 40


def test_a_closed_or_full_standard_output_gives_no_traceback():
    perft = "perft", "--game", "tictactoe", "--depth", "1", "--json"  # with no progress bar
    closed = xq_command(*perft, before="sys.stdout = None")  # as Python starts after `>&-`
    assert (finish(closed)[1], closed.returncode) == ("", 0)
    if os.path.exists("/dev/full"):
        with open("/dev/full", "w") as full:
            _, err = finish(xq_command(*perft, stdout=full))
        assert err == "xq: error: [Errno 28] No space left on device\n"


@pytest.mark.skipif(importlib.util.find_spec("pettingzoo") is not None, reason="it is installed")
def test_the_pettingzoo_adapter_says_why_it_is_missing():
    with pytest.raises(ModuleNotFoundError, match=r"no release for Python 3\.15"):
        import xq_adapters.pettingzoo  # noqa: F401
