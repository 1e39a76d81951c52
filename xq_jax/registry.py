"""Building an environment from a game's name."""

import dataclasses
from typing import Any

import numpy as np

from xq_jax.chess.game import Chess
from xq_jax.core.env import Env
from xq_jax.core.errors import UnknownOptionError
from xq_jax.core.game import Game
from xq_jax.tictactoe import TicTacToe
from xq_jax.utils.checks import check_choice
from xq_jax.xiangqi.game import Xiangqi
from xq_jax.xiangqi.gym_rules import GymEnv, GymRules

GAMES: dict[str, Any] = {"xiangqi": Xiangqi, "chess": Chess, "tictactoe": TicTacToe}
_BUILT_IN = tuple(GAMES)
_XIANGQI_RULES = {"standard": Xiangqi, "gym-xiangqi": GymRules}


def register(name: str, game_class: type[Game[Any, Any]]) -> None:
    """Adds a game of your own to those that `make` builds and training runs can name."""
    if name in _BUILT_IN:
        raise ValueError(f"{name} is built in: choose another name")
    GAMES[name] = game_class


def make(
    game: str, *, max_plies: int | None = None, draw_reward: float = 0.0, **options: Any
) -> Env:
    """An environment: frozen, hashable, and equal to any other with the same options.

    Args:
        game: "xiangqi", "chess", "tictactoe", or a name given to `register`.
        max_plies: truncates an episode after this many moves.
        draw_reward: what a draw pays each of the players.
        **options: the game's own, such as `history=4`.

    Raises:
        ValueError: for an unknown game or option, or a value out of range.
    """
    check_choice("game", game, list(GAMES))
    rules = GAMES[game]
    if game == "xiangqi":
        check_choice("rules", name := options.pop("rules", "standard"), list(_XIANGQI_RULES))
        rules = _XIANGQI_RULES[name]
    known = [field.name for field in dataclasses.fields(rules) if field.init]
    known += ["rules"] * (game == "xiangqi")
    if unknown := [name for name in options if name not in known]:
        raise UnknownOptionError(
            f"{game} has no option {unknown[0]!r}; it takes {', '.join(known)}, max_plies, "
            "draw_reward"
        )
    # NumPy scalars become Python's: they hash alike, but overflow.
    options = {name: np.asarray(value).tolist() for name, value in options.items()}
    return (GymEnv if rules is GymRules else Env)(
        rules(**options), max_plies, draw_reward=draw_reward
    )


def options_of(env: Env) -> tuple[str, dict[str, Any]]:
    """The name and the options that `make` takes for an environment's standard rules."""
    names = {rules: name for name, rules in GAMES.items()}
    if type(env.game) not in names:
        raise ValueError(
            f"{env.game} is not one of {', '.join(GAMES)} under its standard rules: "
            "a game of your own needs xq_jax.register"
        )
    return names[type(env.game)], vars(env.game) | {"max_plies": env.max_plies}
