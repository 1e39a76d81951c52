"""Checks perft and rulings on this device, then times it. It needs only JAX and NumPy."""

import argparse
import json
import sys
from pathlib import Path

import jax
import numpy as np

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))  # nothing need be installed

import xq_jax as xq  # noqa: E402
from xq_jax.core import timing  # noqa: E402
from xq_jax.xiangqi import ACTION_FROM_TO  # noqa: E402
from xq_jax.xiangqi.board import SQUARES_BY_PLAYER  # noqa: E402

DATA = ROOT / "tests" / "data"
WINNERS = {"red": 0, "black": 1, "draw": -1}
NOT_RULED = xq.EndReason.ONGOING, xq.EndReason.ILLEGAL_ACTION


def check_perft(depth: int) -> None:
    env = xq.make("xiangqi", adjudicate=False)
    lines = (DATA / "perft.txt").read_text().splitlines()[1:]
    for fen, counts in (line.split(";") for line in lines):
        found, expected = xq.perft(env, env.from_fen(fen), depth), list(map(int, counts.split()))
        if found != expected[:depth]:
            sys.exit(f"perft gives {found}, not {expected[:depth]}, in {fen}")
    print(f"Perft agrees on {len(lines)} positions, to depth {depth}.")


def check_rulings() -> None:
    """Replays every case in one batch. Each must end on its last move, with the right winner."""
    env = xq.make("xiangqi")
    files = (DATA / name for name in ("book.jsonl", "cycles.jsonl"))
    cases = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    starts = [jax.device_get(env.from_fen(case["fen"])) for case in cases]
    actions = np.full((max(len(case["moves"]) for case in cases), len(cases)), -1, np.int32)
    for game, (case, start) in enumerate(zip(cases, starts, strict=True)):
        for ply, move in enumerate(case["moves"]):
            squares = np.array([9 * int(move[i + 1]) + ord(move[i]) - ord("a") for i in (0, 2)])
            player = (start.current_player + ply) % 2
            actions[ply, game] = ACTION_FROM_TO[tuple(SQUARES_BY_PLAYER[player, squares])]
    states = jax.tree.map(lambda *leaves: np.stack(leaves), *starts)
    step = jax.jit(jax.vmap(env.step))
    for row in actions:
        states = step(states, row)
    ends = np.stack([states.winner, states.step_count, states.end_reason], 1).tolist()
    for case, (winner, plies, reason) in zip(cases, ends, strict=True):
        expected = WINNERS[case.get("ours", case["result"])], len(case["moves"])
        if (winner, plies) != expected or reason in NOT_RULED:
            sys.exit(f"winner {winner} at ply {plies} ({xq.EndReason(reason).label}) in {case}")
    print(f"{len(cases)} repetitions are ruled as expected.")


def check_and_time(depth: int, batches: list[int] | None = None) -> None:
    print(timing.describe_machine())
    check_perft(depth)
    check_rulings()
    print(timing.heading())
    for batch in batches or timing.default_batches():
        print(timing.row(timing.measure(xq.make("xiangqi"), batch)), flush=True)


def main() -> None:
    xq.tune_cpu()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batches", type=int, nargs="+")
    parser.add_argument("--depth", type=int, choices=range(1, 6), default=4)
    check_and_time(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
