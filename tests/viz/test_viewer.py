"""The window, driven through pygame's event queue."""

import os
import subprocess
import sys
import threading
import time
from types import SimpleNamespace
from unittest import mock

import jax
import numpy as np
import pygame
import pytest
from helpers import CHASE, START
from PIL import Image

import xq_jax as xq
import xq_viz
from xq_adapters.cli import main
from xq_jax.players import AlphaBetaPlayer, Decision, Player
from xq_jax.records import Record, read_games
from xq_jax.records.transcripts import load_games
from xq_viz import raster
from xq_viz.panel import Pen
from xq_viz.panel.pen import ALARM
from xq_viz.viewer import Viewer


class User:
    """Sits at a viewer, and finds squares by their names on the screen."""

    def __init__(self, viewer):
        self.viewer, self.at = viewer, viewer.at
        viewer.tick()

    def send(self, kind, **fields):
        pygame.event.post(pygame.Event(kind, **fields))
        self.viewer.tick()

    def press(self, *names):
        for name in names:
            self.send(
                pygame.KEYDOWN, key=pygame.key.key_code(name), unicode=name * (len(name) == 1)
            )

    def pixel(self, square):
        first, rows, columns = {2880: (0, 10, 9), 4672: (1, 8, 8), 9: (1, 3, 3)}[
            self.at.line.env.num_actions
        ]
        frame = self.frame().astype(int)
        inked = (np.abs(frame - frame[0, 0]) > 5).any(2)
        inked = inked[:, : inked[0].argmax()]  # without the panel
        ys, xs = (np.flatnonzero(n > 0.8 * n.max()) for n in (inked.sum(1), inked.sum(0)))
        margin = {10: 0.45, 8: 0.4, 3: 0.25}[rows]
        scale = (xs.max() - xs.min()) / (columns + 2 * margin)
        column, row = ord(square[0]) - ord("a"), rows - 1 - (int(square[1]) - first)
        if self.viewer.style.flip:
            column, row = columns - 1 - column, rows - 1 - row
        x, y = (scale * (margin + index + 0.5) for index in (column, row))
        return int(xs.min() + x), int(ys.min() + y)

    def click_at(self, pixel):
        for kind in pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP:
            self.send(kind, button=1, pos=pixel)

    def click(self, *squares):
        for square in squares:
            self.click_at(self.pixel(square))

    def drag(self, origin, target):
        """Returns the frame in which the piece hangs over the target."""
        start, end = self.pixel(origin), self.pixel(target)
        self.send(pygame.MOUSEBUTTONDOWN, button=1, pos=start)
        self.send(pygame.MOUSEMOTION, buttons=(1, 0, 0), pos=end)
        frame = self.frame()
        self.send(pygame.MOUSEBUTTONUP, button=1, pos=end)
        return frame

    def push(self, label):
        self.click_at(self.viewer.panel.buttons[label].center)

    def resize(self, size):
        self.viewer.screen.window.size = size
        self.send(pygame.WINDOWRESIZED, x=size[0], y=size[1])

    def read(self):
        """The texts that a frame draws around the board."""
        with mock.patch.object(Pen, "paragraph", autospec=True, side_effect=Pen.paragraph) as spy:
            self.send(pygame.WINDOWEXPOSED)
        return [call.args[1] for call in spy.call_args_list]

    def sees_red_on(self, square, frame=None):
        x, y = self.pixel(square)
        patch = (self.frame() if frame is None else frame)[y - 9 : y + 9, x - 9 : x + 9]
        return bool((patch == (0xB8, 0x23, 0x1B)).all(2).any())

    def frame(self):
        return raster.to_rgb(self.viewer.screen.surface)

    def moves(self):
        return " ".join(self.at.line.record().moves)

    def wait_for(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            self.viewer.tick()


@pytest.fixture
def sit(monkeypatch):
    """Runs a script in the window that is opened next, and then closes the window."""

    def sit_down(script):
        def run(viewer):
            script(User(viewer))
            pygame.event.post(pygame.Event(pygame.QUIT))
            real_run(viewer)

        monkeypatch.setattr(Viewer, "run", run)

    real_run = Viewer.run
    monkeypatch.setattr("xq_viz.sliding.SLIDE_SECONDS", 0)
    return sit_down


def test_select_move_refuse_branch_and_undo(env, sit):
    @sit
    def _(user):
        before = user.frame()
        user.click("b0")
        assert sorted(user.at.picker.style()["reachable"]) == [63, 65]  # a2 and c2
        assert (user.frame() != before).any()
        user.click("b1")
        assert any(text.startswith("b0b1 is illegal: a horse moves") for text in user.read())
        assert user.at.ply == 0
        user.click("h2", "e2")
        assert (user.moves(), user.at.ply) == ("h2e2 h9g7", 1)
        user.press("f")
        user.click("h9", "b9", "c7", "b0", "c2")
        assert user.moves() == "h2e2 b9c7 b0c2"
        user.press("u", "backspace", "u")
        assert (user.moves(), user.at.ply) == ("h2e2 h9g7", 1)

    xq_viz.view(env, env.reset(), "h2e2 h9g7")


def test_view_opens_the_game_and_ply_that_are_asked_for(env, sit):
    @sit
    def _(user):
        assert (user.moves(), user.at.ply) == ("c3c4 c6c5", 1)

    games = [Record(moves=["a0a9"]), Record(moves=["c3c4", "c6c5"])]
    xq_viz.view(env, games, number=2, ply=1)
    with pytest.raises(ValueError, match="number= picks"):
        xq_viz.view(env, games, game=1)


def test_step_jump_autoplay_and_the_ruling(env, sit, monkeypatch):
    monkeypatch.setattr("xq_viz.viewer.AUTOPLAY_SECONDS", 0)

    @sit
    def _(user):
        for keys, ply in (
            (["right", "right", "left"], 1),
            (["down"], 11),
            (["down"], 13),
            (["up"], 3),
            (["1", "2", "return"], 12),
            (["home", "left"], 0),
            (["end"], 13),
        ):
            user.press(*keys)
            assert user.at.ply == ply
        user.send(pygame.MOUSEWHEEL, y=2)
        assert user.at.ply == 11
        user.press("home", "space")
        user.wait_for(lambda: user.at.ply == 13 and user.at.ruling())
        assert user.at.ruling().summary.startswith("Red loses by perpetual chase")
        frames = set()
        for key in "mlof":
            user.press(key)
            frames.add(user.frame().tobytes())
        assert len(frames) == 4
        assert "chases the cannon on b5 with the chariot on d5" in user.read()
        user.click_at(user.viewer.panel.moves[6].center)
        assert user.at.ply == 6

    xq_viz.view(env, f"{START} moves {CHASE}")


@pytest.mark.parametrize("size", [(1500, 500), (700, 900)])
def test_clicks_follow_a_resize(env, sit, size):
    @sit
    def _(user):
        user.resize(size)
        assert user.frame().shape[1::-1] == size
        user.click("i0", "i2")
        assert user.moves() == "i0i2"

    xq_viz.view(env, env.reset())


def test_q_quits(env, sit):
    @sit
    def _(user):
        assert user.viewer.running
        user.press("q")
        assert not user.viewer.running

    xq_viz.view(env, env.reset())


def test_a_way_through_a_file_with_a_bad_game(sit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.txt").write_text("1. C2=5 H8+7 1-0\n1. C2=5 H8+8 0-1\n1. P7+1 *")

    @sit
    def _(user):
        assert (user.moves(), user.at.ply) == ("h2e2 h9g7", 1)
        user.press("n")
        assert "game 2, ply 2" in user.viewer.message
        user.push("Next game")
        assert "Next game" not in user.viewer.panel.buttons
        user.press("n")
        assert (user.moves(), user.viewer.message) == ("c3c4", "there is no game 4, among 3")
        user.press("s", "1", "g", "s")

    assert main(["view", "in.txt", "--ply", "1"]) == 0
    saved = [game.moves for file in tmp_path.glob("game-*.pgn") for game in read_games(file)]
    assert sorted(saved) == [["c3c4"], ["h2e2", "h9g7"]]


def test_the_overlay_is_drawn_when_it_is_ready(env, sit):
    ready = threading.Event()

    def overlay(state):
        ready.wait()
        return env.legal_mask(state), 0.5

    @sit
    def _(user):
        before = user.frame()
        ready.set()
        user.wait_for(lambda: (user.frame() != before).any())
        assert user.at.overlay()["value"] == 0.5
        user.click("i0", "i2")  # on a board that has made room for the table
        assert user.moves() == "i0i2"

    xq_viz.view(env, env.reset(), overlay=overlay)


def test_v_shows_the_opinion_of_the_baseline_and_hides_it_again(env, sit):
    @sit
    def _(user):
        assert not user.at.overlay()
        user.press("v")
        user.wait_for(user.at.overlay)
        assert user.at.overlay()["value"] > 0.5
        user.press("v")
        assert not user.at.overlay()

    xq_viz.view(env, "3k5/9/9/9/9/9/9/9/R8/4K4 w")


def test_v_says_that_other_games_have_no_baseline(sit):
    @sit
    def _(user):
        user.press("v")
        assert "no baseline" in user.viewer.message

    xq_viz.view(xq.make("tictactoe"), "startpos")


def test_the_window_says_that_it_is_busy_until_an_opinion_comes(env, sit):
    thought = threading.Event()

    def overlay(state):
        thought.wait()
        return env.legal_mask(state).astype(float), 0.5

    @sit
    def _(user):
        was_busy = user.at.is_busy
        thought.set()
        assert was_busy
        user.wait_for(lambda: not user.at.is_busy)
        assert user.at.overlay()

    xq_viz.view(env, "startpos", overlay=overlay)


def test_the_window_answers_while_the_opponent_thinks(env, sit, tmp_path):
    thought = threading.Event()

    def opponent(key, state):
        thought.wait()
        return xq.agents.Greedy(env)(key, state)

    @sit
    def _(user):
        user.click("h2", "e2")  # the opponent's piece
        user.press("l")
        assert (user.at.thinking, user.viewer.style.letters, user.moves()) == (True, True, "")
        thought.set()
        user.wait_for(lambda: user.at.ply == 1)
        assert user.moves() in ("h2h9", "b2b9")
        user.click("e6", "e5")
        user.wait_for(lambda: user.at.ply == 3)
        user.press("u")
        assert user.at.line.plies == 1

    line = xq_viz.play(env, opponent, player=1, save=tmp_path / "game.pgn")
    assert [game.moves for game in read_games(tmp_path / "game.pgn")] == [line.record().moves]
    with pytest.raises(ValueError, match="exists already"):
        xq_viz.play(env, save=tmp_path / "game.pgn")


def test_a_choice_of_promotion_and_a_saved_chess_game(sit, tmp_path, capsys):
    fen, path = "7k/P7/8/8/8/8/8/K7 w - - 0 1", tmp_path / "game.txt"

    @sit
    def _(user):
        user.click("a7", "a8")
        assert "".join(user.at.picker.style()["offers"].values()) == "QNBR"
        user.click("a7")
        assert "a8=N" in user.read()

    options = ["--game", "chess", "--fen", fen, "--notation", "san", "--save", str(path)]
    assert main(["play", *options]) == 0
    assert capsys.readouterr().out.endswith("Draw (insufficient material)\n")
    (game,) = load_games(xq.make("chess"), path)
    assert xq_viz.line_of(xq.make("chess"), game).record().moves == ["a7a8n"]


def test_tictactoe_takes_one_click(sit):
    @sit
    def _(user):
        user.wait_for(lambda: user.at.ply == 1)
        free = next(cell for cell in ("a1", "b2") if cell != user.moves())
        user.click(user.moves(), free)
        assert user.moves().split()[1] == free

    assert main(["play", "random", "--game", "tictactoe", "--as", "O"]) == 0


def test_the_command_saves_pictures(env, tmp_path, monkeypatch):
    monkeypatch.setattr(pygame.display, "init", lambda: pytest.fail("opened a display"))
    source = tmp_path / "in.pgn"
    source.write_text('[Red "<b>"]\n[Result "0-1"]\n1. C2=5 H8+7 0-1')
    for out, options in ("a.svg", []), ("a.png", ["--ply", "1"]), ("a.gif", []):
        assert main(["view", str(source), "--save", str(tmp_path / out), *options]) == 0
    assert all(t in (tmp_path / "a.svg").read_text() for t in ("&lt;b&gt;", "Black wins (as rec"))
    state = xq_viz.line_of(env, Record(moves=["h2e2"])).states[1]
    expected = xq_viz.picture(env, state, width=640, title="<b>", move="ply 1: h2e2").rgb()
    np.testing.assert_array_equal(Image.open(tmp_path / "a.png"), expected)
    assert Image.open(tmp_path / "a.gif").n_frames == 3
    assert main(["view", str(source), "--save", str(tmp_path / "b.gif"), "--from", "1"]) == 0
    assert Image.open(tmp_path / "b.gif").n_frames == 2


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_no_display_points_to_save():
    hidden = ("SDL_VIDEODRIVER", "DISPLAY", "WAYLAND_DISPLAY")
    variables = {name: value for name, value in os.environ.items() if name not in hidden}
    script = (
        f"import sys; sys.path[:0] = {sys.path!r}; from xq_adapters.cli import main; exit(main())"
    )
    command = [sys.executable, "-c", script, "view", "--game", "tictactoe"]
    result = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=60)
    assert result.returncode == 2
    assert "--save" in result.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("overlay", "caption"),
    [
        (lambda _: (np.full(9, np.nan), np.nan), None),
        (lambda _: (np.full(9, -1), 0), "overlay: ValueError: a policy holds probabilities"),
        (lambda _: 1 / 0, "overlay: ZeroDivisionError"),
    ],
)
def test_a_faulty_overlay_leaves_the_window_open(sit, overlay, caption):
    @sit
    def _(user):
        user.wait_for(user.at.overlay)
        user.press("f")
        assert user.at.overlay().get("caption", "").startswith(caption or "")
        assert ("policy" in user.at.overlay()) == (caption is None)

    xq_viz.view(xq.make("tictactoe"), "startpos", overlay=overlay)


def test_a_moves_comment_is_shown_at_that_move_and_saved(env, sit):
    frames = []

    @sit
    def _(user):
        user.press("right")
        frames.append(user.frame())
        frames.append(user.at.line.record().comments)

    for last_words in "the centre", "the flank":
        comments = {1: f"The commonest first move by far, which takes aim at {last_words}"}
        xq_viz.view(env, Record(moves=["h2e2", "h9g7"], comments=comments))
        assert frames.pop() == comments
    assert (frames[0] != frames[1]).any()


def test_drag_and_drop(env, sit):
    @sit
    def _(user):
        hanging = user.drag("b0", "d1")
        assert (user.sees_red_on("d1", hanging), user.sees_red_on("b0", hanging)) == (True, False)
        assert (user.sees_red_on("d1"), user.sees_red_on("b0")) == (False, True)
        assert "b0d1 is illegal: the horse's leg is blocked by the elephant on c0" in user.read()
        user.drag("a0", "b0")
        assert "a0b0 is illegal: Red's own horse on b0 is in the way" in user.read()
        user.click("h2", "h2", "e2")  # the second click puts the piece down
        assert user.moves() == ""
        user.click("h2")
        user.drag("h2", "e2")
        assert user.moves() == "h2e2"

    xq_viz.view(env, env.reset())


def test_a_reply_slides_and_a_dropped_piece_does_not(env, sit, monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr("xq_viz.sliding.time", clock)
    monkeypatch.setattr("xq_viz.sliding.SLIDE_SECONDS", 1)

    @sit
    def _(user):
        user.drag("a9", "a8")
        user.wait_for(lambda: user.at.ply == 2)
        for now, square in (0, "h2"), (0.42, "f2"), (1, "e2"):
            clock.monotonic = lambda now=now: now
            user.viewer.tick()
            assert [name for name in ("h2", "f2", "e2") if user.sees_red_on(name)] == [square]

    start = env.from_fen(START.replace(" w ", " b "))
    xq_viz.play(env, lambda _, state: env.parse_move(state, "h2e2"), player=1, start=start)


class FirstFree(Player):
    def decide(self, key, states):
        return Decision(jax.vmap(xq.make("tictactoe").legal_mask)(states).argmax(1))


def test_the_buttons_of_a_game(sit, tmp_path):
    @sit
    def _(user):
        assert {"Ann", "Bob"} <= set(user.read())
        assert "Undo" not in user.viewer.panel.buttons
        user.click("a2")
        user.wait_for(lambda: user.at.ply == 2)
        user.click("b2")
        user.wait_for(lambda: user.at.ply == 4)
        user.push("Hint")
        user.wait_for(lambda: "Hint: c2" in user.read())
        user.push("Resign")
        user.click("c2")
        assert user.moves() == "a2 a3 b2 b3"
        assert "O wins (resignation)" in user.read()
        user.push("Undo")
        user.click("c2")
        assert not {"Hint", "Resign"} & user.viewer.panel.buttons.keys()
        user.push("New game")
        user.click("c1")
        user.wait_for(lambda: user.at.ply == 2)
        user.press("r", "n")

    env, path = xq.make("tictactoe"), tmp_path / "games.txt"
    line = xq_viz.play(env, FirstFree(), names=("Ann", "Bob"), save=path)
    assert repr(line) == "<Line of 2 plies: O wins (resignation); Ann - Bob>"
    assert [" ".join(game.moves) for game in load_games(env, path)] == ["a2 a3 b2 b3 c2", "c1 a3"]
    with pytest.raises(ValueError, match="first player's and the second's"):
        xq_viz.play(env, names="me")


@pytest.mark.parametrize(("game", "move"), [("xiangqi", "h2e2"), ("chess", "e2e4")])
def test_alpha_beta_gives_hints_and_compiles_before_it_is_asked(sit, monkeypatch, game, move):
    env, budgets = xq.make(game), []

    def decide(player, key, states):  # the search itself would take ten seconds to compile
        budgets.append(player.agent.nodes)
        return Decision(np.array([env.parse_move(env.reset(), move)]))

    monkeypatch.setattr(AlphaBetaPlayer, "decide", decide)

    @sit
    def _(user):
        user.wait_for(lambda: budgets)
        assert (user.at.hint(), budgets) == (None, [1])
        user.push("Hint")
        user.wait_for(lambda: f"Hint: {move}" in user.read())

    xq_viz.play(env, "novice")
    assert budgets == [1, 20_000]


def test_a_faulty_hint_leaves_the_window_open(sit):
    @sit
    def _(user):
        user.press("h")
        user.wait_for(user.at.hint)
        assert any("action 9 is illegal: it is out of range" in text for text in user.read())

    xq_viz.play(xq.make("tictactoe"), hint=lambda key, state: 9)


def test_moves_stand_in_two_columns_that_scale_and_captures_are_shown(env, sit):
    @sit
    def _(user):
        def seats():
            return [
                int((user.frame()[rows, :600, 0] < 200).sum())
                for rows in (slice(30), slice(-30, None))
            ]

        top, bottom = seats()
        user.press("down", "left", "left", "left")
        assert seats()[0] == top  # so far only Red, at the bottom, has taken a piece
        assert seats()[1] > bottom
        assert {"e2e6 ×+", "b7b0 ×", "h2e2"} <= set(user.read())
        moves = user.viewer.panel.moves
        assert (moves[1].y, moves[1].x) == (moves[2].y, moves[3].x)
        assert moves[2].x > moves[1].x
        user.resize((2240, 1480))
        assert user.viewer.panel.moves[1].height == 2 * moves[1].height

    xq_viz.view(env, env.reset(), "h2e2 d9e8 e2e6 e9d9 a0a1 b7b0")


def test_a_forfeit_is_explained(env, sit):
    @sit
    def _(user):
        assert {"e8e2", "e8e2 is illegal: Red has no piece on e8"} <= set(user.read())

    xq_viz.view(env, env.reset(), [2443], ply=1, notation="chinese")


def test_the_curve_marks_mistakes_and_takes_clicks(env, sit):
    @sit
    def _(user):
        user.wait_for(lambda: user.viewer.panel.graph)
        assert "h9g7 ?" in user.read()
        user.click("a0", "a1")
        box, _ = user.viewer.panel.graph
        lower_half = user.frame()[box.centery : box.bottom, box.centerx]
        assert (lower_half == pygame.Color(ALARM)[:3]).all(1).any()
        user.click_at((box.centerx + box.width // 4, box.centery))
        assert (user.moves(), user.at.ply) == ("h2e2 h9g7 h0g2 i9h9", 3)

    analysis = SimpleNamespace(values=[0, 0.1, -0.6, np.nan, 2], mistakes=[SimpleNamespace(ply=2)])
    xq_viz.view(env, env.reset(), "h2e2 h9g7 h0g2 i9h9", curve=lambda line: analysis)

    @sit
    def _(user):
        user.wait_for(user.at.curve)
        assert "curve: ValueError: 1 plies need 2 values, not shape (5,)" in user.read()

    xq_viz.view(env, env.reset(), "h2e2", curve=lambda line: analysis)
