"""Train an agent by self-play or from records. Running the same command again resumes it."""

import argparse
import itertools
from pathlib import Path

from xq_adapters.cli.arguments import (
    MAX_SEED,
    add_encoding,
    add_game,
    add_starts,
    make_env,
    named_values,
    whole_number,
)
from xq_adapters.cli.cluster import add_cluster, join_cluster
from xq_jax.core.wrappers import with_start_positions
from xq_jax.records import read_games
from xq_jax.utils.checks import MAX_COUNT
from xq_jax.utils.imports import import_named
from xq_jax.xla.process import split_cpu


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the options."""
    parser.add_argument("algorithm", choices=("ppo", "alphazero", "imitate"))
    add_game(parser)
    add_starts(parser)
    parser.add_argument("--out", required=True, metavar="DIR", help="the run's folder, or gs://...")
    parser.add_argument("--minutes", type=float, help="how long to train now (default: 10)")
    parser.add_argument(
        "--iterations", type=whole_number(1, MAX_COUNT), help="stop once the run has so many in all"
    )
    parser.add_argument("--seed", type=whole_number(0, MAX_SEED), help="(default: the run's, or 0)")
    parser.add_argument(
        "--records",
        type=Path,
        nargs="+",
        metavar="FILE",
        help="game files to imitate; a new run of ppo or alphazero does so before it plays",
    )
    add_encoding(parser)
    parser.add_argument("--skip-bad", action="store_true", help="pass over bad games in them")
    parser.add_argument(
        "--init",
        metavar="WEIGHTS",
        help="baseline, a run[,iteration=N] or a weights file to start from",
    )
    parser.add_argument("--network", metavar="MODULE:NAME", help="your own, or a built-in kind")
    parser.add_argument("--optimizer", metavar="MODULE:NAME", help="your own optax transformation")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a setting, such as width=256 or learning_rate=3e-4; see docs/training.md",
    )
    add_cluster(parser)


def run(arguments: argparse.Namespace) -> None:
    """Trains, and says where the results are."""
    if not (arguments.distributed or arguments.coordinator):
        split_cpu()
    join_cluster(arguments)
    from xq_jax.train import train
    from xq_jax.train.run.folder import stored_game

    settings = named_values(arguments.set)
    if taken := settings.keys() & {"env", "callback", *vars(arguments)}:
        raise ValueError(f"{taken.pop()} is no setting for --set")
    rules, starts = stored_game(arguments.out, arguments.game)
    env, network = make_env(arguments, **rules), arguments.network
    if starts and arguments.starts is None:
        env = with_start_positions(env, starts)
    files = (
        read_games(path, encoding=arguments.encoding, skip_bad=arguments.skip_bad)
        for path in arguments.records or ()
    )
    train_state = train(
        arguments.algorithm,
        env,
        arguments.out,
        minutes=arguments.minutes,
        iterations=arguments.iterations,
        seed=arguments.seed,
        network=import_named(network) if network and not network.isidentifier() else network,
        optimizer=arguments.optimizer and import_named(arguments.optimizer),
        init=arguments.init,
        records=arguments.records and itertools.chain.from_iterable(files),
        **settings,
    )
    print(f"{arguments.out} holds iteration {int(train_state.iteration):,}, and its curve.png")
