"""Opening the viewer from Python."""

import copy
import functools
import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax

from xq_jax import Env, State
from xq_jax.agents.alphabeta.policy import can_search
from xq_jax.core.rollout import Policy
from xq_jax.players import BASELINE, Player, built_in
from xq_jax.tictactoe import TicTacToe
from xq_jax.utils.checks import check_count
from xq_jax.utils.files import check_writable
from xq_jax.xiangqi.game import Xiangqi
from xq_viz.curve import Analyse
from xq_viz.game_list import GameList
from xq_viz.line import Line
from xq_viz.navigation import Navigator, Opponent
from xq_viz.sources import game_list_of
from xq_viz.style import Overlay, Style
from xq_viz.viewer import Viewer

_SEARCHING_HINT = "alphabeta,nodes=20000"


def view(
    env: Env,
    source: Any,
    moves: Any = None,
    *,
    game: int | None = None,
    number: int = 1,
    ply: int = 0,
    overlay: Overlay | None = None,
    curve: Analyse | None = None,
    **style: Any,
) -> None:
    """Opens a window on a game, and returns when it is closed.

    Args:
        source, moves, game: as `line_of` takes them.
        number, ply: which of the source's games to open, counted from 1, and after how many plies.
        overlay: gives the policy and the value to show for each state, or a search result.
            Without it, the key V shows those of `baseline`.
        curve: gives for a `Line` an object with `values`, float[plies + 1] from -1 to 1 for the
            first player, and `mistakes`, whose `ply` counts from 1. They are plotted.
        **style: `flip`, `letters`, `notation` and `plane`.
    """
    if "policy" in style or "value" in style:
        raise TypeError(
            "a window moves from state to state: pass overlay=, a function of the state"
        )
    game_list = game_list_of(env, source, moves, game)
    line = game_list.line(number)
    line.check_ply(ply)
    at = Navigator(line, None, overlay or _usual_overlay(env), curve, shows_overlay=bool(overlay))
    at.go(ply)
    Viewer(at, game_list, number, Style(**style)).run()


def play(
    env: Env,
    opponent: Policy | Player | str = "greedy",
    *,
    player: int = 0,
    start: State | None = None,
    seed: int = 0,
    save: str | os.PathLike[str] | None = None,
    force: bool = False,
    hint: Policy | Player | str | None = None,
    names: tuple[str, str] | None = None,
    overlay: Overlay | None = None,
    **style: Any,
) -> Line:
    """Opens a window to play in, and returns the last game when it is closed.

    Args:
        opponent: a policy for one game, a `Player`, or a built-in player's name, such as
            "novice", "baseline" or "alphabeta,nodes=500". It runs on a thread of its own.
        player: the person's side.
        save: a new file for the games, written when the window closes for any reason.
        force: lets `save` replace a file.
        hint: who answers the hint button, given as `opponent` is. By default the strongest
            built-in player of the game, which is compiled while the person thinks.
        names: of the first player and the second, for the window and the record.
    """
    check_count("player", player, least=0, most=1)
    path = None if save is None else check_writable(save)
    if path and path.exists() and not force:
        raise ValueError(f"{save} exists already, and would lose its games")
    if names is None:
        other = opponent if isinstance(opponent, str) else "Opponent"
        names = (other, "You") if player else ("You", other)
    if isinstance(names, str) or len(names) != 2:
        raise ValueError(f"names are the first player's and the second's, not {names!r}")
    tags = dict(zip(env.game.player_names, map(str, names), strict=True))
    line = copy.replace(Line.of(env, env.reset() if start is None else start), tags=tags)
    adviser = _usual_hint(env) if hint is None else _policy(env, hint)
    rival = Opponent(_policy(env, opponent), 1 - player, seed, adviser)
    at = Navigator(line, rival, overlay or _usual_overlay(env), shows_overlay=bool(overlay))
    style.setdefault("flip", player == 1)
    viewer = Viewer(at, GameList(env, [line]), 1, Style(**style), path)
    # The window's own worker must stay free for the opponent's replies.
    with ThreadPoolExecutor(1) as compiler:
        if hint is None and can_search(env):
            compiler.submit(_compile_search, env)
        try:
            viewer.run()
        finally:
            if path and at.games():
                viewer.save()
    return (at.games() or [at.line])[-1]


def _policy(env: Env, agent: Policy | Player | str) -> Policy:
    chooser = _named(env, agent) if isinstance(agent, str) else agent
    return chooser.policy if isinstance(chooser, Player) else chooser


def _named(env: Env, name: str) -> Player:
    if name != BASELINE:
        return built_in(env, name)
    from xq_jax.train import load_player  # an extra, which takes a second to import

    return load_player(BASELINE, env)


def _usual_overlay(env: Env) -> Overlay | None:
    """The opinions of `baseline`, which is loaded when the first is asked for."""
    if not isinstance(env.game, Xiangqi):
        return None
    player = functools.cache(lambda: _named(env, BASELINE))
    return lambda state: player().opinion(env.num_actions, state)


def _usual_hint(env: Env) -> Policy | None:
    if isinstance(env.game, TicTacToe):
        return _policy(env, "perfect") if env.game == TicTacToe() else None
    return _policy(env, _SEARCHING_HINT if can_search(env) else "greedy")


def _compile_search(env: Env) -> None:
    """All budgets share their code, so the least serves the hint and any alpha-beta opponent."""
    built_in(env, "alphabeta,nodes=1").policy(jax.random.key(0), env.reset())
