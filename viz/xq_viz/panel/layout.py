"""The panel beside the board: what goes where, and what lies under a click."""

from collections.abc import Mapping

import pygame

from xq_viz.curve import Curve
from xq_viz.navigation import Fault, Navigator
from xq_viz.panel.graph import draw_curve, ply_under
from xq_viz.panel.moves import draw_moves
from xq_viz.panel.pen import ACCENT, ALARM, BRIGHT, DIM, GROUND, NORMAL, RAISED, SMALL, Pen

_PAD, _GAP, _BUTTON_HEIGHT, _CURVE_HEIGHT = 14, 5, 30, 90
_KEYS = (
    "← → step · ↑ ↓ ten plies · Home End · 12 Enter: ply 12 · Space autoplay\n"
    "{} · U undo · F flip · V value\n"
    "L letters · M notation · O planes · C copy FEN · S save · Q quit"
)
_VIEWING, _PLAYING = "N P next, previous game · 12 G: game 12", "N new game · H hint · R resign"


class Panel:
    """One frame's panel, which is drawn as it is made. The moves take the room that is left.

    Attributes:
        buttons, moves, graph: where they were put, by label and by ply. Buttons that are
            switched off are left out.
    """

    def __init__(
        self,
        pen: Pen,
        area: pygame.Rect,
        at: Navigator,
        *,
        heading: str,
        message: str,
        buttons: Mapping[str, bool],
        notation: str | None,
    ) -> None:
        self._pen, self._free = pen, area.inflate(-2 * pen.pixels(_PAD), -2 * pen.pixels(_PAD))
        pen.surface.fill(GROUND, area)
        self._draw_header(at, heading)
        self._below(_KEYS.format(_PLAYING if at.opponent else _VIEWING), SMALL, DIM)
        self._below(at.line.env.to_fen(at.state), SMALL, BRIGHT)
        self.buttons = self._draw_buttons(buttons)
        self._below(message or " ", NORMAL, ACCENT)
        self.graph = self._draw_curve(at)
        if comment := at.line.comments.get(at.ply):
            self._below(" ".join(comment.split()), NORMAL, BRIGHT)
        mistakes = self.graph[1].mistakes if self.graph else ()
        shared = {ply for ply in mistakes if ply <= at.shared_plies}
        self.moves = draw_moves(pen, self._free, at, notation, shared)

    def button_at(self, pixel: tuple[int, int]) -> str | None:
        """The label of the button under a pixel."""
        return _under(pixel, self.buttons)

    def ply_at(self, pixel: tuple[int, int]) -> int | None:
        """The ply of the move under a pixel."""
        return _under(pixel, self.moves)

    def curve_ply_at(self, pixel: tuple[int, int]) -> int | None:
        """The ply of the point of the curve under a pixel."""
        is_hit = self.graph is not None and self.graph[0].collidepoint(pixel)
        return ply_under(pixel[0], *self.graph) if self.graph and is_hit else None

    def _draw_header(self, at: Navigator, heading: str) -> None:
        line, ruling = at.line, at.ruling()
        texts = [
            (heading, DIM),
            (None if at.opponent else line.title, BRIGHT),
            (line.ending, ACCENT),
            (line.plies and line.refusal(line.plies - 1), BRIGHT),
            (ruling and ruling.summary, BRIGHT),
        ]
        for text, colour in texts:
            if text:
                image = self._pen.paragraph(text, NORMAL, colour, self._free.width)
                taken = self._pen.surface.blit(image, self._free).height + self._pen.pixels(_GAP)
                self._free.top += taken
                self._free.height -= taken

    def _draw_buttons(self, buttons: Mapping[str, bool]) -> dict[str, pygame.Rect]:
        row, gap = self._take(self._pen.pixels(_BUTTON_HEIGHT)), self._pen.pixels(_GAP)
        pitch, places = (row.width + gap) / len(buttons), {}
        for number, (label, is_on) in enumerate(buttons.items()):
            box = pygame.Rect(row.left + number * pitch, row.top, pitch - gap, row.height)
            self._pen.fill(box, RAISED)
            self._pen.write(label, NORMAL, BRIGHT if is_on else DIM, box, anchor=0.5)
            if is_on:
                places[label] = box
        return places

    def _draw_curve(self, at: Navigator) -> tuple[pygame.Rect, Curve] | None:
        if at.analyse is None:
            return None
        if isinstance(curve := at.curve(), Fault):
            self._below(curve, NORMAL, ALARM)
            return None
        box = self._take(self._pen.pixels(_CURVE_HEIGHT))
        if curve is not None:
            draw_curve(self._pen, box, curve, min(at.ply, at.shared_plies))
            return box, curve
        self._pen.fill(box, RAISED)
        self._pen.write("analysing…", SMALL, DIM, box, anchor=0.5)
        return None

    def _below(self, text: str, size: int, colour: str) -> None:
        """Text at the bottom, of which no more is shown than half of the room holds."""
        image = self._pen.paragraph(text, size, colour, self._free.width)
        box = self._take(min(image.height, max(self._free.height // 2, 0)))
        self._pen.surface.blit(image, box, (0, 0, *box.size))

    def _take(self, height: int) -> pygame.Rect:
        """A strip off the bottom of the room that is left."""
        box = pygame.Rect(self._free.left, self._free.bottom - height, self._free.width, height)
        self._free.height -= height + self._pen.pixels(_GAP)
        return box


def _under[Key](pixel: tuple[int, int], places: Mapping[Key, pygame.Rect]) -> Key | None:
    return next((key for key, place in places.items() if place.collidepoint(pixel)), None)
