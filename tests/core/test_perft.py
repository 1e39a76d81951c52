import pytest
from helpers import DATA

import xq_jax as xq

LINES = (DATA / "perft.txt").read_text().splitlines()[1:]


@pytest.mark.parametrize("line", LINES)
def test_published_counts_to_depth_five(free_env, line):
    fen, counts = line.split(";")
    assert xq.perft(free_env, free_env.from_fen(fen), 5) == list(map(int, counts.split()))


def test_a_finished_game_has_no_sequences(free_env):
    assert xq.perft(free_env, free_env.from_fen("3k5/R8/9/9/9/9/9/9/9/4K4 b"), 2) == [0, 0]


def test_progress_comes_in_parts_that_make_the_whole(free_env):
    shares = []
    xq.perft(free_env, free_env.reset(), 4, on_progress=shares.append)
    assert (sum(shares), max(shares) < 0.1) == (pytest.approx(1), True)
