"""Count the legal move sequences from a position, at each depth."""

import argparse
import json

import xq_jax as xq
from xq_adapters.cli.arguments import add_game, add_json_flag, make_env, progress_bar, whole_number
from xq_jax.core.perft import MAX_DEPTH

_SHARE_DONE = "{l_bar}{bar}| [{elapsed}<{remaining}]"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the options."""
    add_game(parser)
    parser.add_argument("fen", nargs="*", metavar="FEN", help="the position (default: the opening)")
    parser.add_argument(
        "--depth",
        type=whole_number(1, MAX_DEPTH),
        default=4,
        help="plies; each takes some 35 times as long as the last (default: %(default)s)",
    )
    add_json_flag(parser)


def run(arguments: argparse.Namespace) -> None:
    """Counts and prints."""
    env = make_env(arguments)
    if hasattr(env.game, "adjudicate"):
        env = make_env(arguments, adjudicate=False)
    state = env.from_fen(" ".join(arguments.fen)) if arguments.fen else env.reset()
    with progress_bar(arguments, total=1, bar_format=_SHARE_DONE) as bar:
        counts = xq.perft(
            env, state, arguments.depth, on_progress=lambda share: bar.update(min(share, 1 - bar.n))
        )
    if arguments.json:
        print(json.dumps({"fen": env.to_fen(state), "counts": counts}))
    else:
        print(env.to_fen(state))
        print(*(f"depth {depth}: {count}" for depth, count in enumerate(counts, 1)), sep="\n")
