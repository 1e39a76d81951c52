"""Show a position's best moves, or a game's value at each ply and its worst mistakes."""

import argparse
import contextlib
import functools
import itertools
import json
from collections.abc import Iterator
from typing import Any

import xq_jax as xq
from xq_adapters import players
from xq_adapters.cli.arguments import (
    add_encoding,
    add_game,
    add_json_flag,
    add_source,
    make_env,
    progress_bar,
    whole_number,
)
from xq_adapters.cli.outputs import as_table
from xq_jax.analysis import MAX_LINE, Progress, analyse_game, analyse_position
from xq_jax.core.replaying import replayed
from xq_jax.players import Player
from xq_jax.records import Record
from xq_jax.records.transcripts import is_fen, load_games
from xq_jax.utils.checks import MAX_COUNT


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the options."""
    parser.add_argument("player", metavar="PLAYER", help=players.HELP)
    add_source(parser)
    add_game(parser)
    parser.add_argument(
        "--ply",
        type=whole_number(0, MAX_COUNT),
        help="analyse a game's position after so many plies",
    )
    parser.add_argument(
        "--top",
        type=whole_number(1, MAX_COUNT),
        default=5,
        help="how many moves, or mistakes, to list (default: %(default)s)",
    )
    parser.add_argument(
        "--line",
        type=whole_number(1, MAX_LINE),
        default=8,
        metavar="PLIES",
        help="the length of each move's line (default: %(default)s)",
    )
    parser.add_argument("--notation", help="of the moves, such as wxf or chinese")
    parser.add_argument("--view", action="store_true", help="open the game with its curve instead")
    add_encoding(parser)
    add_json_flag(parser)


def run(arguments: argparse.Namespace) -> None:
    """Prints the analysis, or opens the window."""
    env, source = make_env(arguments), " ".join(arguments.source) or "startpos"
    record = _record(env, source, arguments)
    with players.open_player(env, arguments.player, same_rules=False) as player:
        if arguments.view:
            from xq_viz import view

            curve = functools.partial(analyse_game, env, player, mistakes=arguments.top)
            view(env, record, ply=arguments.ply or 0, curve=curve, notation=arguments.notation)
            return
        is_game = record.moves and arguments.ply is None and not is_fen(source)
        report, text = (_game if is_game else _position)(env, player, record, arguments)
    print(json.dumps({"player": arguments.player} | report) if arguments.json else text)


def _record(env: xq.Env, source: str, arguments: argparse.Namespace) -> Record:
    games = load_games(env, source, arguments.encoding)
    game = next(itertools.islice(games, arguments.number - 1, None), None)
    if game is None:
        raise ValueError(f"there is no game {arguments.number} in {source}")
    if isinstance(game, ValueError):
        raise game
    if (arguments.ply or 0) > len(game.moves):
        raise ValueError(f"there is no ply {arguments.ply}: the game has {len(game.moves)}")
    return game


@contextlib.contextmanager
def _progress(arguments: argparse.Namespace) -> Iterator[Progress]:
    def show(done: int, total: int) -> None:
        if done:
            bar.update(done - bar.n)
        else:
            bar.reset(total)

    with progress_bar(arguments, "positions") as bar:
        yield show


def _position(
    env: xq.Env, player: Player, record: Record, arguments: argparse.Namespace
) -> tuple[dict[str, Any], str]:
    start = env.from_fen(record.fen)
    *_, (_, state) = (None, start), *replayed(env, start, record.moves[: arguments.ply])
    options = {"moves": arguments.top, "plies": arguments.line, "style": arguments.notation}
    with _progress(arguments) as show:
        best = analyse_position(env, player, state, on_progress=show, **options)
    moves = [{"move": one.move} | one._asdict() | {"value": round(one.value, 3)} for one in best]
    rows = [(one.move, f"{one.value:+.2f}", " ".join(one.line)) for one in best]
    side = env.game.player_names[state.current_player]
    table = as_table(["Move", f"For {side}", "Line"], rows)
    return {"fen": env.to_fen(state), "moves": moves}, f"{env.to_text(state)}\n\n{table}"


def _game(
    env: xq.Env, player: Player, record: Record, arguments: argparse.Namespace
) -> tuple[dict[str, Any], str]:
    with _progress(arguments) as show:
        review = analyse_game(
            env, player, record, mistakes=arguments.top, style=arguments.notation, on_progress=show
        )
    values = [round(value, 3) for value in review.values.tolist()]
    notes = {m.ply: f"? loses {m.loss:.2f}; {m.better} is better" for m in review.mistakes}
    plies = enumerate(zip(["", *review.moves], values, strict=True))
    rows = [(ply, move, f"{value:+.2f}", notes.get(ply, "")) for ply, (move, value) in plies]
    mistakes = [m._asdict() | {"loss": round(m.loss, 3)} for m in review.mistakes]
    report = {"fen": record.fen, "moves": review.moves, "values": values, "mistakes": mistakes}
    return report, as_table(["Ply", "Move", f"For {env.game.player_names[0]}", ""], rows)
