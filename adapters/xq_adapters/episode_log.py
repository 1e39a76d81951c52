"""The latest episodes of each board, kept as their actions and replayed when they are asked for."""

from collections import deque
from typing import TYPE_CHECKING, NamedTuple

import jax
import numpy as np

import xq_jax as xq
from xq_adapters.single_agent import NOT_PLAYED, Episode, SingleAgentEnv, Trace
from xq_jax.core.state import on_host
from xq_jax.utils.checks import check_count
from xq_jax.xla.trees import take, unstack

if TYPE_CHECKING:
    from xq_viz import Line


class _Kept(NamedTuple):
    start: xq.State
    learner: int
    actions: list[int]


class EpisodeLog:
    """For each board, the episode under way and so many before it."""

    def __init__(self, agent_env: SingleAgentEnv, boards: int | None, keep: int) -> None:
        self._agent_env, self._is_batch = agent_env, boards is not None
        self._boards: list[deque[_Kept]] = [deque(maxlen=keep + 1) for _ in range(boards or 1)]

    def begin(self, episodes: Episode, chosen: np.ndarray) -> None:
        """Notes the new episodes of the chosen boards."""
        if not chosen.any():
            return
        trace, learners = jax.device_get((_trace(episodes), episodes.learner))
        for board in np.flatnonzero(chosen).tolist():
            own, learner = take((trace, learners), board if self._is_batch else ())
            start = jax.tree.map(np.array, own.start)  # a view would hold on to the whole batch
            self._boards[board].append(_Kept(start, int(learner), _played([int(own.opening)])))

    def step(self, episodes: Episode, resets_act: bool) -> None:
        """Notes a step. `resets_act` says if a board that it reset played its action first."""
        trace, is_new = _trace(episodes), np.ravel(episodes.steps) == 0
        turns = np.stack([np.ravel(trace.action), np.ravel(trace.reply)], 1).tolist()
        for board in np.flatnonzero(~is_new | resets_act).tolist():
            self._boards[board][-1].actions.extend(_played(turns[board]))
        self.begin(episodes, is_new)

    def lines(self, board: int | None) -> list[Line]:
        """The episodes of one board, or of all in turn, the oldest first."""
        from xq_viz import Line
        from xq_viz.replaying import play_all

        boards = range(len(self._boards))
        if board is not None:
            check_count("board", np.asarray(board).tolist(), least=0, most=boards[-1])
            boards = boards[board : board + 1]
        kept = [(board, episode) for board in boards for episode in self._boards[board]]
        starts, actions = [one.start for _, one in kept], [one.actions for _, one in kept]
        env, lines = self._agent_env.env, []
        played = map(unstack, play_all(self._agent_env.stepping, starts, actions))
        for (board, episode), (*states, last) in zip(kept, played, strict=True):
            states.append(on_host(env.truncate(last)))
            names, place = self._names(episode.learner), board if self._is_batch else None
            lines.append(Line(env, tuple(states), tuple(episode.actions), tags=names, board=place))
        return lines

    def _names(self, learner: int) -> dict[str, str]:
        sides = self._agent_env.env.game.player_names
        names = {sides[learner]: "learner", sides[1 - learner]: "opponent"}
        return names if self._agent_env.opponent else {}


def _trace(episodes: Episode) -> Trace:
    assert episodes.trace is not None
    return episodes.trace


def _played(actions: list[int]) -> list[int]:
    return [action for action in actions if action != NOT_PLAYED]
