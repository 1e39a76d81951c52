"""Any player from its name. docs/players.md is the manual."""

import os
from typing import Any

import xq_jax as xq
from xq_adapters.uci.engine import LIMITS, Engine, command_of
from xq_jax.players import BASELINE, Player, built_in
from xq_jax.utils.checks import check_choice
from xq_jax.utils.naming import as_number, name_and_options

HELP = (
    f"random, greedy, perfect, alphabeta[,nodes=N], a level ({', '.join(xq.agents.LEVELS)}), "
    "baseline or a training folder or weights file[,simulations=N][,iteration=N], "
    "or an engine: [ucci:]PROGRAM[,movetime=MS][,OPTION=VALUE]"
)
_OPTIONS_OF_WEIGHTS = "simulations", "root_moves", "iteration", "network"


def open_player(env: xq.Env, name: str | os.PathLike[str], *, same_rules: bool = True) -> Player:
    """The player that a name with options stands for, such as `"alphabeta,nodes=500"`.

    Close it after use.

    Args:
        same_rules: if false, a trained player may play under other rule options than its own.
    """
    text = os.fspath(name)
    is_path = os.path.exists(text) and text not in xq.agents.NAMES
    protocol = "ucci" if text.startswith("ucci:") else "uci"
    name, options = (text, {}) if is_path else name_and_options(text.removeprefix(f"{protocol}:"))
    if name in xq.agents.NAMES:
        return built_in(env, text)
    if name == BASELINE or os.path.isdir(name) or name.endswith(".safetensors") or "://" in name:
        return _trained(env, name, options, same_rules)
    if command_of(name):
        limits = {key: as_number(options[key]) for key in LIMITS if key in options}
        return Engine(env, name, options | limits, protocol=protocol)
    raise ValueError(f"there is no player {name!r}; choose from {HELP}")


def _trained(env: xq.Env, source: str, options: dict[str, str], same_rules: bool) -> Player:
    from xq_jax.train import load_player
    from xq_jax.utils.imports import import_named

    for option in options:
        check_choice("option of a trained player", option, _OPTIONS_OF_WEIGHTS)
    values: dict[str, Any] = {option: as_number(value) for option, value in options.items()}
    if "network" in options:
        values["network"] = import_named(options["network"])
    return load_player(source, env, same_rules=same_rules, **values)
