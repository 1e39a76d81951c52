"""The arguments that subcommands share."""

import argparse
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

from tqdm import tqdm

from xq_jax.core.env import Env
from xq_jax.core.replaying import MAX_PLIES
from xq_jax.core.wrappers import with_start_positions
from xq_jax.records.transcripts import load_starts
from xq_jax.records.writing import NOTATIONS
from xq_jax.registry import GAMES, make
from xq_jax.utils.checks import MAX_COUNT
from xq_jax.utils.naming import as_number, name_and_text

MAX_SEED, MAX_BATCH = 2**32 - 1, 2**20
_WORDS = {"true": True, "false": False, "none": None}


class Parser(argparse.ArgumentParser):
    """Reports a bad argument like any other bad input: in one line, with any likely spelling."""

    def __init__(self, **options: Any) -> None:
        super().__init__(suggest_on_error=True, **options)

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see '{self.prog} --help')")


def whole_number(least: int, most: int) -> Callable[[str], int]:
    """An argument type for whole numbers in a range."""

    def parse(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise argparse.ArgumentTypeError(
                f"expected a whole number from {least} to {most}, not {text!r}"
            )
        return int(text)

    return parse


def named_values(pairs: Iterable[str]) -> dict[str, Any]:
    """Reads each `NAME=VALUE`, where a value is true, false, none, a number or other text."""
    return {
        name: _WORDS.get(text.lower(), as_number(text)) for name, text in map(name_and_text, pairs)
    }


def add_json_flag(parser: argparse.ArgumentParser) -> None:
    """Adds `--json`."""
    parser.add_argument("--json", action="store_true", help="print one JSON object instead of text")


def add_source(parser: argparse.ArgumentParser) -> None:
    """Adds a FEN or a file of games, and `--number`."""
    parser.add_argument(
        "source",
        nargs="*",
        metavar="FILE | FEN",
        help="a game file, a folder, or a FEN and any 'moves ...' (default: the opening)",
    )
    parser.add_argument(
        "--number",
        type=whole_number(1, MAX_COUNT),
        default=1,
        help="which of the file's games (default: %(default)s)",
    )


def add_encoding(parser: argparse.ArgumentParser) -> None:
    """Adds `--encoding`, for game files to be read."""
    parser.add_argument("--encoding", help="of the game files, such as big5; by default detected")


def add_written_notation(parser: argparse.ArgumentParser) -> None:
    """Adds `--notation` and `--to-encoding`, for a PGN file to be written."""
    parser.add_argument(
        "--notation",
        "--to",
        choices=NOTATIONS,
        help="how to write the moves (default: iccs, and san for chess)",
    )
    parser.add_argument(
        "--to-encoding",
        default="utf-8",
        metavar="ENCODING",
        help="of the file to write, such as gbk for ElephantEye (default: %(default)s)",
    )


def progress_bar(
    arguments: argparse.Namespace, unit: str = "games", **options: Any
) -> tqdm[NoReturn]:
    """A bar that counts games, or another unit. With `--json` it shows only on a terminal."""
    return tqdm(unit=f" {unit}", leave=False, disable=None if arguments.json else False, **options)


def add_game(parser: argparse.ArgumentParser) -> None:
    """Adds `--game` and `--rule`, for `make_env`."""
    parser.add_argument("--game", choices=GAMES, default="xiangqi", help="(default: %(default)s)")
    parser.add_argument(
        "--rule",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="an option of the game, such as max_plies=200 or adjudicate=false; may be repeated",
    )


def add_starts(parser: argparse.ArgumentParser) -> None:
    """Adds `--starts` and `--starts-plies`, for `make_env`."""
    parser.add_argument(
        "--starts", metavar="FILE", help="positions, or an opening book, for games to start from"
    )
    parser.add_argument(
        "--starts-plies",
        type=whole_number(0, MAX_PLIES),
        metavar="N",
        help="how far to follow each line of the book (default: to its end)",
    )


def make_env(arguments: argparse.Namespace, **default_rules: Any) -> Env:
    """The environment that `--game`, `--rule` and any `--starts` describe."""
    rules = default_rules | named_values(arguments.rule)
    if "game" in rules:
        raise ValueError("the game is no rule: name it with --game")
    env = make(arguments.game, **rules)
    path, plies = getattr(arguments, "starts", None), getattr(arguments, "starts_plies", None)
    if path is None:
        if plies is not None:
            raise ValueError("--starts-plies needs --starts")
        return env
    fens = load_starts(env, path, plies, getattr(arguments, "encoding", None))
    try:
        return with_start_positions(env, fens)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def add_theme_options(parser: argparse.ArgumentParser) -> None:
    """Adds the options of every command that draws a board."""
    parser.add_argument("--letters", action="store_true", help="Xiangqi pieces in Latin letters")


def add_seed(parser: argparse.ArgumentParser) -> None:
    """Adds `--seed`."""
    parser.add_argument(
        "--seed",
        type=whole_number(0, MAX_SEED),
        default=0,
        help="the same seed and sizes give the same games (default: %(default)s)",
    )
