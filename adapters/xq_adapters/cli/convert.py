"""Read game files of any dialect, and write them as one PGN file."""

import argparse
import json
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

from xq_adapters.cli.arguments import (
    add_encoding,
    add_json_flag,
    add_written_notation,
    progress_bar,
)
from xq_adapters.cli.outputs import add_force, check_output
from xq_jax.records import Record, RecordError, read_games, write_games
from xq_jax.records.reading import LAYOUTS
from xq_jax.records.rules import RULES
from xq_jax.xiangqi.notation import READ_STYLES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the options."""
    parser.add_argument("input", type=Path, help="a file, or a folder of them")
    parser.add_argument("output", type=Path, help="the PGN file to write")
    parser.add_argument("--game", choices=RULES, default="xiangqi", help="(default: %(default)s)")
    add_written_notation(parser)
    parser.add_argument(
        "--from",
        dest="input_notation",
        choices=READ_STYLES,
        help="the input's notation, if it could be read in two",
    )
    parser.add_argument("--layout", choices=LAYOUTS, help="what one game fills in a bare move list")
    add_encoding(parser)
    parser.add_argument("--skip-bad", action="store_true", help="list bad games and carry on")
    add_force(parser)
    add_json_flag(parser)


def run(arguments: argparse.Namespace) -> None:
    """Converts, and prints the counts."""
    source, output = arguments.input, arguments.output
    games = read_games(
        source,
        game=arguments.game,
        notation=arguments.input_notation,
        layout=arguments.layout,
        encoding=arguments.encoding,
        skip_bad=arguments.skip_bad,
    )
    if output.exists() and (
        output.samefile(source) or source.resolve() in output.resolve().parents
    ):
        raise ValueError(f"{output} is an input: write to another place")
    check_output(output, arguments.force)

    def counted() -> Iterator[Record]:
        with progress_bar(arguments) as bar:
            try:
                for game in games:
                    bar.update()
                    yield game
            except RecordError as error:
                advice = "" if arguments.skip_bad else "; --skip-bad lists bad games and carries on"
                raise ValueError(f"{error}{advice}") from None

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "bad games")  # they are listed in full below
        written = write_games(
            output, counted(), notation=arguments.notation, encoding=arguments.to_encoding
        )
    for error in games.skipped:
        print(f"xq: skipped {error}", file=sys.stderr)
    if arguments.json:
        print(json.dumps({"games": written, "skipped": len(games.skipped)}))
    else:
        print(f"Games written to {output}: {written:,}; skipped: {len(games.skipped):,}")
