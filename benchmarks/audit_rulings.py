"""Compares the rulings in a trained player's games with pyffish's, and prints any that differ."""

import argparse
from collections import Counter

import pyffish
from tqdm import tqdm

import xq_jax as xq
from xq_adapters.players import open_player
from xq_jax.core.replaying import replayed
from xq_jax.core.selfplay import PlayedGame
from xq_jax.matches import play_match
from xq_jax.xiangqi import START_FEN, explain_ruling
from xq_jax.xiangqi.notation.absolute import with_first_rank, write_iccs

RULED = xq.EndReason.REPETITION, xq.EndReason.PERPETUAL_CHECK, xq.EndReason.PERPETUAL_CHASE
RESULTS = {0: "Red wins", 1: "Black wins", -1: "a draw", None: "no ending"}


def their_winner(moves: list[str]) -> int | None:
    """By pyffish, after ICCS moves from the opening: a player, -1 for a draw, or None."""
    from_rank_1 = [with_first_rank(move, 1) for move in moves]
    has_ended, value = pyffish.is_optional_game_end("xiangqi", START_FEN, from_rank_1)
    if not has_ended:
        return None
    return (len(moves) + (value < 0)) % 2 if value else -1


def compare(env: xq.Env, game: PlayedGame) -> str:
    """How pyffish's verdict stands to ours. One that the lead-in does not explain is printed."""
    moves = [write_iccs(action, ply % 2) for ply, action in enumerate(game.actions.tolist())]
    if (theirs := their_winner(moves)) == game.winner:
        return "agrees"
    *_, (_, state) = replayed(env, env.reset(), game.actions)
    ruling = explain_ruling(state)
    # pyffish also judges the move that led into the cycle. A second cycle has none.
    if their_winner(moves + moves[-len(ruling.moves) :]) == game.winner:
        return "agrees once the cycle is played again"
    print(f"{env.to_fen(state)}\npyffish: {RESULTS[theirs]}\n{ruling}\n")
    return "differs"


def main() -> None:
    xq.tune_cpu()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("player", nargs="?", default="baseline")
    parser.add_argument("--games", type=int, default=10_000)
    arguments, env = parser.parse_args(), xq.make("xiangqi")
    # With one budget for both, the two games from an opening would be the same game.
    a, b = (open_player(env, f"{arguments.player},simulations={count}") for count in (4, 8))
    with tqdm(total=arguments.games, unit=" games", leave=False) as bar:
        match = play_match(env, a, b, arguments.games, on_finished=lambda *_: bar.update())
    ruled = (game for game in match.games if game.end_reason in RULED)
    verdicts = Counter((game.end_reason.label, compare(env, game)) for game in ruled)
    for (reason, verdict), games in sorted(verdicts.items()):
        print(f"{games:6} {reason}: pyffish {verdict}")


if __name__ == "__main__":
    main()
