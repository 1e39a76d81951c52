"""The viewer's window: what its keys and clicks do."""

import copy
import itertools
import time
from collections.abc import Callable
from pathlib import Path

import pygame

from xq_jax import State
from xq_jax.records.transcripts import save_games, suffix_for
from xq_viz.game_list import GameList
from xq_viz.layers import plane_index
from xq_viz.line import Line
from xq_viz.navigation import Fault, Navigator
from xq_viz.panel import SEAT_HEIGHT, Panel, Pen, draw_seat
from xq_viz.screen import Screen, is_click, is_close
from xq_viz.shapes import BACKGROUND
from xq_viz.sliding import Slide
from xq_viz.style import Style

AUTOPLAY_SECONDS = 0.6
_SIZE, _LEAST_SIZE, _PANEL_WIDTH, _TABLE_WIDTH = (1120, 740), (640, 440), 510, 240
_LEAST_SCALE = 0.72
"""Smaller text could not be read."""
_MOST_DIGITS = 7


class Viewer:
    """A board and a panel. `run` shows them until the window is closed.

    Attributes:
        number: which of the list's games is open.
        path: where S saves the game; a new file unless it is given.
        message: the answer to the user's last act.
    """

    def __init__(
        self,
        at: Navigator,
        game_list: GameList,
        number: int,
        style: Style,
        path: Path | None = None,
    ) -> None:
        self.at, self.game_list, self.number = at, game_list, number
        self.style, self.path = style, path
        self.screen = Screen((_SIZE[0] + _TABLE_WIDTH * at.shows_overlay, _SIZE[1]))
        self.screen.window.minimum_size = _LEAST_SIZE
        pygame.key.set_repeat(300, 40)
        self.message, self.running, self._typed = "", True, ""
        self.panel: Panel | None = None
        self.slide: Slide | None = None
        self._settled: State = at.state
        self._next_autoplay: float | None = None
        self._drawn: object = None

    def run(self) -> None:
        """Handles events until the user quits."""
        try:
            while self.running:
                self.tick()
        finally:
            self.screen.close()
            self.at.close()

    def tick(self) -> None:
        """One frame: takes events and the opponent's move, and draws if anything has changed."""
        events = self.screen.wait()
        for event in events:
            self._handle(event)
        at = self.at
        if self._next_autoplay is not None and time.monotonic() >= self._next_autoplay:
            at.go(at.ply + 1)
            more = at.ply < at.line.plies
            self._next_autoplay = time.monotonic() + AUTOPLAY_SECONDS if more else None
        self._follow_move()
        if not self.slide:  # the reply waits for the person's piece to arrive
            at.take_reply()
            self._follow_move()
        answers = at.overlay() or None, at.ruling(), at.hint(), at.curve()
        showing = id(at.state), self.slide, at.is_busy, [answer is None for answer in answers]
        if events or self.slide or showing != self._drawn:
            self._drawn = showing
            self._draw()

    def save(self) -> None:
        """Writes the line that is open, after any earlier games against the opponent."""
        env, name = self.at.line.env, time.strftime("game-%Y%m%d-%H%M%S")
        fresh = (Path(name + "+" * n + suffix_for(env)) for n in itertools.count())
        path = self.path or next(path for path in fresh if not path.exists())
        save_games(env, path, [line.record() for line in self.at.games() or [self.at.line]])
        self.message = f"Saved {path.resolve()}"

    def _follow_move(self) -> None:
        """Starts a slide if the board has gone on by one move, and drops one that is over."""
        at = self.at
        if at.state is not self._settled:
            is_next = at.ply > 0 and at.line.states[at.ply - 1] is self._settled
            self.slide, self._settled = Slide.to(at.line, at.ply) if is_next else None, at.state
        if self.slide and self.slide.is_over:
            self.slide = None

    def _handle(self, event: pygame.Event) -> None:
        if is_close(event):
            self.running = False
        elif event.type == pygame.MOUSEWHEEL:
            self.at.go(self.at.ply - event.y)
        elif event.type == pygame.KEYDOWN and event.unicode.isdecimal():
            self._typed = (self._typed + event.unicode)[-_MOST_DIGITS:]
            self.message = f"{self._typed}: Enter for this ply, G for this game"
        elif event.type == pygame.KEYDOWN:
            self._do(event.key)
        else:
            self._point_at_board(event)
            if is_click(event) and self.panel:
                self._click_panel(self.panel, event.pos)

    def _do(self, key: int) -> None:
        if command := self._commands().get(key):
            self.message = self.at.picker.refusal = ""
            try:
                command()
            except (ValueError, OSError, pygame.error) as error:
                self.message = str(error)
            self._typed = ""

    def _point_at_board(self, event: pygame.Event) -> None:
        if is_click(event):
            self._next_autoplay, self.message = None, ""
        if self.at.may_move and (action := self.screen.pick(self.at.picker, event)) is not None:
            self.at.move(action)
            if not is_click(event):  # a piece that was dropped is there already
                self._settled, self.slide = self.at.state, None

    def _click_panel(self, panel: Panel, pixel: tuple[int, int]) -> None:
        if label := panel.button_at(pixel):
            self._do(self._buttons()[label][0])
        elif (ply := panel.ply_at(pixel)) is not None:
            self.at.go(ply)
        elif (ply := panel.curve_ply_at(pixel)) is not None:
            self.at.go_in_trunk(ply)

    def _buttons(self) -> dict[str, tuple[int, bool]]:
        """By label, the key that each stands for, and whether it can do anything now."""
        at = self.at
        undo, flip = (pygame.K_u, bool(at.left_behind)), (pygame.K_f, True)
        if at.opponent:
            return {
                "New game": (pygame.K_n, True),
                "Undo": undo,
                "Hint": (pygame.K_h, at.can_hint),
                "Resign": (pygame.K_r, not at.line.ending),
                "Flip": flip,
            }
        return {
            "Previous": (pygame.K_p, self.number > 1),
            "Next game": (pygame.K_n, self.game_list.has(self.number + 1)),
            "Undo": undo,
            "Flip": flip,
        }

    def _commands(self) -> dict[int, Callable[[], None]]:
        at = self.at
        return {
            pygame.K_RIGHT: lambda: at.go(at.ply + 1),
            pygame.K_LEFT: lambda: at.go(at.ply - 1),
            pygame.K_DOWN: lambda: at.go(at.ply + 10),
            pygame.K_UP: lambda: at.go(at.ply - 10),
            pygame.K_HOME: lambda: at.go(0),
            pygame.K_END: lambda: at.go(at.line.plies),
            pygame.K_RETURN: self._jump,
            pygame.K_KP_ENTER: self._jump,
            pygame.K_SPACE: self._toggle_autoplay,
            pygame.K_n: at.start_again if at.opponent else lambda: self._open(self.number + 1),
            pygame.K_p: lambda: self._open(self.number - 1),
            pygame.K_g: lambda: self._open(int(self._typed or self.number)),
            pygame.K_u: at.undo,
            pygame.K_BACKSPACE: at.undo,
            pygame.K_h: at.ask_for_hint,
            pygame.K_r: at.resign,
            pygame.K_f: lambda: self._restyle(flip=not self.style.flip),
            pygame.K_l: lambda: self._restyle(letters=not self.style.letters),
            pygame.K_o: self._next_plane,
            pygame.K_v: self._toggle_overlay,
            pygame.K_m: self._next_notation,
            pygame.K_c: self._copy_fen,
            pygame.K_s: self.save,
            pygame.K_ESCAPE: at.picker.put_down,
            pygame.K_q: lambda: self._handle(pygame.Event(pygame.QUIT)),
        }

    def _jump(self) -> None:
        if self._typed:
            self.at.go(int(self._typed) - int(self.at.line.states[0].step_count))

    def _toggle_autoplay(self) -> None:
        self._next_autoplay = time.monotonic() if self._next_autoplay is None else None

    def _toggle_overlay(self) -> None:
        self.at.toggle_overlay()
        width, height = self.screen.window.size
        if self.at.shows_overlay:  # the table of moves needs room beside the board
            self.screen.window.size = max(width, _SIZE[0] + _TABLE_WIDTH), height

    def _open(self, number: int) -> None:
        if self.at.opponent:
            return
        if self.game_list.has(number):  # a bad game keeps its number, and shows as the opening
            self.number = number
            self.at.open(Line.of(self.at.line.env, self.at.line.env.reset()))
        self.at.open(self.game_list.line(number))

    def _restyle(self, **changes: object) -> None:
        self.style = copy.replace(self.style, **changes)  # type: ignore[arg-type]

    def _next_plane(self) -> None:
        plane = (
            0 if self.style.plane is None else plane_index(self.at.line.env, self.style.plane) + 1
        )
        self._restyle(plane=plane if plane < self.at.line.env.observation_shape[-1] else None)

    def _next_notation(self) -> None:
        styles = self.at.line.env.game.move_styles
        index = styles.index(self.style.notation or styles[0])
        self._restyle(notation=styles[(index + 1) % len(styles)])

    def _copy_fen(self) -> None:
        pygame.scrap.put_text(self.at.line.env.to_fen(self.at.state))
        self.message = "Copied the FEN"

    def _draw(self) -> None:
        at, surface = self.at, self.screen.surface
        scale = min(surface.width / _SIZE[0], surface.height / _SIZE[1])
        pen = Pen(surface, max(scale, _LEAST_SCALE))
        left = max(surface.width - pen.pixels(_PANEL_WIDTH), surface.width // 2)
        self._draw_board(pen, pygame.Rect(0, 0, left, surface.height))
        self.panel = Panel(
            pen,
            pygame.Rect(left, 0, surface.width - left, surface.height),
            at,
            heading=self._heading(),
            message=self.message or at.picker.refusal or self._hint_text(),
            buttons={label: is_on for label, (_, is_on) in self._buttons().items()},
            notation=self.style.notation,
        )
        self.screen.window.flip()

    def _draw_board(self, pen: Pen, area: pygame.Rect) -> None:
        at, height = self.at, pen.pixels(SEAT_HEIGHT)
        shown = at.line.annotations(at.ply) | at.picker.style() | at.overlay()
        if self.slide and not at.picker.dragged:
            shown |= self.slide.style(self.style.flip)
        if isinstance(hint := at.hint(), int):
            shown["arrows"] = [hint]
        pen.surface.fill(BACKGROUND, area)
        style, between = copy.replace(self.style, **shown), area.inflate(-height / 2, -2 * height)
        board = self.screen.draw_board(at.line.env, at.state, style, between)
        for player, top in (not style.flip, board.top - height), (style.flip, board.bottom):
            seat = pygame.Rect(board.left, top, board.width, height)
            draw_seat(pen, seat, at.line, at.ply, int(player), style.letters)

    def _heading(self) -> str:
        at, first = self.at, int(self.at.line.states[0].step_count)
        parts = [f"Game {self.number}"] * self.game_list.has(2)
        parts.append(f"ply {first + at.ply} of {first + at.line.plies}")
        parts += ["a branch: U goes back"] * (bool(at.left_behind) and not at.opponent)
        return " · ".join(parts + ["thinking…"] * at.is_busy)

    def _hint_text(self) -> str:
        at, hint = self.at, self.at.hint()
        if hint is None:
            return "Looking for a hint…" * at.wants_hint
        if isinstance(hint, Fault):
            return hint
        return f"Hint: {at.line.env.format_move(at.state, hint, self.style.notation)}"
