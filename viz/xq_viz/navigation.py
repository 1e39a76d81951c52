"""A viewer's place in a game, and its background work. Nothing here draws."""

import functools
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

import jax

from xq_jax import IllegalMoveError, State
from xq_jax.core.replaying import playable
from xq_jax.core.rollout import Policy, consult
from xq_jax.xiangqi import Ruling, Xiangqi, explain_ruling
from xq_jax.xiangqi.explain import is_ruled
from xq_jax.xiangqi.history import is_same_position
from xq_viz.curve import Analyse, Curve
from xq_viz.line import Line
from xq_viz.picking import MovePicker
from xq_viz.scenes import board_scene
from xq_viz.style import Overlay, Style, opinion


class Opponent(NamedTuple):
    """A policy that plays one side, and one that gives the other side hints."""

    policy: Policy
    player: int
    seed: int
    hint: Policy | None = None


class Fault(str):
    """The error of a user's function. It may be what they came to debug, so the window stays."""


class Navigator:
    """A line, a place in it, and the lines that were branched off from.

    Attributes:
        earlier: the games against the opponent that were left for a new one.
    """

    def __init__(
        self,
        line: Line,
        opponent: Opponent | None = None,
        overlay: Overlay | None = None,
        analyse: Analyse | None = None,
        *,
        shows_overlay: bool = True,
    ) -> None:
        self.opponent, self._overlay, self.analyse = opponent, overlay, analyse
        self.shows_overlay = shows_overlay and overlay is not None
        # One thread, since the same engine may be the opponent, the overlay and the analyst.
        self._worker = ThreadPoolExecutor(1)
        self._jobs: dict[str, tuple[Any, Future[Any]]] = {}
        self._consulted = 0
        self.earlier: list[Line] = []
        self.open(line)

    def open(self, line: Line) -> None:
        """Turns to the start of another game."""
        self.line = self._trunk = line
        self.left_behind: list[tuple[Line, int]] = []
        self.go(0)

    def go(self, ply: int) -> None:
        """Goes to the position after so many plies, or the nearest."""
        self.ply = min(max(ply, 0), self.line.plies)
        self.state = self.line.states[self.ply]
        self.wants_hint = False
        # A game against an opponent ends where the rules say.
        self.picker = MovePicker(
            self.line.env, self.state if self.opponent else playable(self.state)
        )

    def go_in_trunk(self, ply: int) -> None:
        """Leaves any branch, for a ply of the game that was opened."""
        self.open(self._trunk)
        self.go(ply)

    @property
    def shared_plies(self) -> int:
        """How many plies the line shares with the game that was opened."""
        return min([self._trunk.plies, *(ply for _, ply in self.left_behind)])

    @property
    def may_move(self) -> bool:
        """Whether the person may move here."""
        if self.opponent is None:
            return True
        return not self._has_ended and bool(self.state.current_player != self.opponent.player)

    def move(self, action: int) -> None:
        """Plays the person's move. One that leaves the line branches off."""
        if self.line.actions[self.ply : self.ply + 1] != (action,):
            self.left_behind.append((self.line, self.ply))
            self.line = self.line.branch(self.ply, action)
        self.go(self.ply + 1)

    def resign(self) -> None:
        """Gives up the game against the opponent. `undo` takes that back."""
        if self.opponent and not self.line.ending:
            self.left_behind.append((self.line, self.line.plies))
            self.line = self.line.resigned_by(1 - self.opponent.player)
            self.go(self.line.plies)

    def start_again(self) -> None:
        """Begins a new game from the same position."""
        self.earlier = self.games()
        self.open(self._trunk)

    def games(self) -> list[Line]:
        """The earlier games, and this one if it has a move."""
        return self.earlier + [self.line] * bool(self.line.plies)

    def undo(self) -> None:
        """Takes back the last move that was made by hand, and any reply to it."""
        if self.left_behind:
            self.line, ply = self.left_behind.pop()
            self.go(ply)

    @property
    def thinking(self) -> bool:
        """Whether the line waits for the opponent's move."""
        return self.ply == self.line.plies and not (self.may_move or self._has_ended)

    @property
    def is_busy(self) -> bool:
        """Whether anything that was asked for is still to come: a move, a hint or an opinion."""
        return self.thinking or not all(job.done() for _, job in self._jobs.values())

    def take_reply(self) -> None:
        """Plays the opponent's move, if it is due and ready."""
        if not (self.opponent and self.thinking):
            return
        reply = functools.partial(self._consult, self.opponent.policy)
        if (action := self._later("reply", self.state, reply)) is not None:
            del self._jobs["reply"]
            self.line = self.line.branch(self.ply, action)
            self.go(self.line.plies)

    @property
    def can_hint(self) -> bool:
        """Whether there is a policy for hints, and the person is to move."""
        return bool(self.opponent and self.opponent.hint and self.may_move)

    def ask_for_hint(self) -> None:
        """Has `hint` look for one, until the position changes."""
        self.wants_hint = self.can_hint

    def hint(self) -> int | Fault | None:
        """The action that is suggested here, once it has been asked for and is ready."""
        if not (self.wants_hint and self.opponent and self.opponent.hint):
            return None
        return self._guarded(
            "hint", self.state, functools.partial(self._advice, self.opponent.hint)
        )

    def toggle_overlay(self) -> None:
        """Shows or hides the policy and the value."""
        if self._overlay is None:
            raise ValueError("This game has no baseline: open it with an overlay")
        self.shows_overlay = not self.shows_overlay

    def overlay(self) -> dict[str, Any]:
        """The policy and value to show here, once they are ready, or a caption on their fault."""
        if not self.shows_overlay or self.state.done:
            return {}
        shown = self._guarded("overlay", self.state, self._opinion)
        return {"caption": shown} if isinstance(shown, Fault) else shown or {}

    def curve(self) -> Curve | Fault | None:
        """Once it is ready, the curve of the game that was opened."""
        if self.analyse is None:
            return None
        return self._guarded("curve", self._trunk, functools.partial(Curve.of, self.analyse))

    def ruling(self) -> Ruling | None:
        """Once it is ready, the ruling on the cycle that is being played, or that ends the game."""
        if not isinstance(self.line.env.game, Xiangqi):
            return None
        ruled = (
            state
            for state in self.line.states[self.ply :]
            if is_ruled(state) and (state is self.line.states[-1] or self._has_occurred(state))
        )
        state = next(ruled, None)
        return None if state is None else self._later("ruling", state, explain_ruling)

    def close(self) -> None:
        """Drops the work that has not started, and waits for the rest."""
        self._worker.shutdown(cancel_futures=True)

    def _has_occurred(self, later: State) -> bool:
        """Whether a later position of the line has stood on the board by now."""
        recent = self.line.states[
            max(self.ply - int(self.state.position.logged_plies), 0) : self.ply + 1
        ]
        return any(is_same_position(state.position, later.position) for state in recent)

    @property
    def _has_ended(self) -> bool:
        return bool(self.state.done or self.line.recorded_result(self.ply))

    def _opinion(self, state: State) -> dict[str, Any]:
        shown = opinion(self._overlay, state)
        board_scene(self.line.env, state, Style(**shown))  # so that a bad shape raises here
        return shown

    def _advice(self, policy: Policy, state: State) -> int:
        action = self._consult(policy, state)
        if reason := self.line.env.explain(state, action):
            raise IllegalMoveError(f"action {action} is illegal: {reason}")
        return action

    def _consult(self, policy: Policy, state: State) -> int:
        assert self.opponent is not None
        self._consulted += 1
        key = jax.random.fold_in(jax.random.key(self.opponent.seed), self._consulted)
        return int(consult(policy, key, jax.device_put(state))[0])

    def _guarded[Subject, Result](
        self, name: str, subject: Subject, work: Callable[[Subject], Result]
    ) -> Result | Fault | None:
        def guarded(subject: Subject) -> Result | Fault:
            try:
                return work(subject)
            except Exception as error:
                return Fault(f"{name}: {type(error).__name__}: {error}")

        return self._later(name, subject, guarded)

    def _later[Subject, Result](
        self, name: str, subject: Subject, work: Callable[[Subject], Result]
    ) -> Result | None:
        """The result of work on a state or a line, or None until the worker thread has it."""
        asked, job = self._jobs.get(name, (None, None))
        if job is None or asked is not subject:
            if job:
                job.cancel()
            job = self._worker.submit(work, subject)
            self._jobs[name] = subject, job
        return job.result() if job.done() else None
