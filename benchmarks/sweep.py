"""Times every command and public function on one item, the usual number, and ten times that.

It prints a Markdown table, with a figure for each size. Inputs are random games. It needs Linux.

    Seconds    one call, until its outputs are computed, less any compiling
    Compiling  tracing and compiling. All cases share one process, commands too, so a program is
               counted in the first case that needs it.
    Peak MB    how far the process's memory rose during the call
    Growth     the last size's seconds over those of the size before: 10 is in proportion
"""

import argparse
import contextlib
import ctypes
import functools
import gc
import io
import itertools
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import gymnasium
import jax
import numpy as np
from timing import new_games

import xq_jax as xq
import xq_viz
from xq_adapters import cli, gym_xiangqi
from xq_adapters.players import open_player
from xq_jax import analysis, matches, records
from xq_jax.core.replaying import playable
from xq_jax.core.state import on_host
from xq_jax.core.timing import describe_machine
from xq_jax.xla.trees import pad_batch, stack, take

BATCHES, HUNDREDS, TENS, ONCE = (1, 1024, 10_240), (1, 100, 1000), (1, 10, 100), (1,)
PLIES, SEED = 80, 2027
WORTH_REPEATING = 0.25
"""A call of fewer seconds is made again, since its first use may have loaded something."""
SWAMPED_BY_PAGE_FAULTS = 0.05
"""A call of fewer seconds is timed once more, with the memory that measuring its peak gave up."""
XIANGQI, SEARCHER = xq.make("xiangqi"), "alphabeta,nodes=200"

type Work = Callable[[], Any]


class Case(NamedTuple):
    """`prepare(size)` makes the inputs, untimed, and returns the call to time."""

    name: str
    unit: str
    sizes: tuple[int, ...]
    prepare: Callable[[int], Work]


# Inputs


@functools.cache
def key() -> jax.Array:
    return jax.random.key(SEED)


@functools.cache
def rollouts(env: xq.Env) -> list[tuple[xq.State, xq.Ply]]:
    """Ten random rollouts from the opening: the states reached, and the plies."""
    starts = new_games(env.reset, BATCHES[1])
    keys = jax.random.split(key(), 10)
    return jax.device_get([xq.rollout(env, env.sample_action, k, starts, PLIES) for k in keys])


def joined(parts: Any, axis: int) -> Any:
    return jax.tree.map(lambda *leaves: np.concatenate(leaves, axis), *parts)


@functools.cache
def positions(count: int, env: xq.Env = XIANGQI) -> xq.State:
    return take(joined([states for states, _ in rollouts(env)], axis=0), slice(count))


def played(boards: int, env: xq.Env = XIANGQI) -> tuple[xq.State, xq.Ply]:
    """The starts and the plies of a rollout."""
    plies = take(joined([plies for _, plies in rollouts(env)], axis=1), np.s_[:, :boards])
    return pad_batch(stack([env.reset()]), boards), plies


@functools.cache
def games(count: int, game: str = "xiangqi") -> list[records.Record]:
    """Records of `PLIES` plies each."""
    env = xq.make(game)
    starts, plies = played(2 * count + 8, env)  # to spare, since some games end early
    is_unbroken = ~plies.end_reason.any(0)
    plies = plies._replace(end_reason=plies.end_reason * 0)
    plies.end_reason[-1, is_unbroken] = xq.EndReason.MAX_PLIES
    return records.from_rollout(env, starts, plies)[:count]


@functools.cache
def long_game(plies: int) -> records.Record:
    """Random moves that avoid mate, and play on past any ruling."""
    state, actions, rng = XIANGQI.reset(), [], np.random.default_rng(SEED)
    while len(actions) < plies:
        action = rng.choice(np.flatnonzero(XIANGQI.legal_mask(state)))
        if not (reached := playable(on_host(XIANGQI.step(state, action)))).done:
            state, actions = reached, [*actions, action]
    return records.Record.from_actions(actions)


def line(plies: int) -> xq_viz.Line:
    return xq_viz.line_of(XIANGQI, long_game(plies))


def fens(count: int, env: xq.Env = XIANGQI) -> list[str]:
    return env.to_fen(positions(count, env))


def after(game: records.Record, plies: int) -> str:
    return " ".join([game.fen, "moves", *game.moves[:plies]])


def fens_with_moves(count: int, game: str = "xiangqi") -> list[str]:
    return [after(one, 20) for one in games(count, game)]


@functools.cache
def pgn(count: int, notation: str = "chinese", game: str = "xiangqi") -> str:
    records.write_games(name := f"{count}-{notation}.pgn", games(count, game), notation=notation)
    return name


def long_pgn(plies: int) -> str:
    records.write_games(name := f"long-{plies}.pgn", [long_game(plies)])
    return name


def folder(count: int) -> str:
    """A file for each game."""
    Path(name := f"folder-{count}").mkdir(exist_ok=True)
    for number, text in enumerate(re.split(r"(?=\[Event )", Path(pgn(count)).read_text())[1:]):
        Path(name, f"{number}.pgn").write_text(text, encoding="gbk")
    return name


@functools.cache
def trained() -> str:
    """A run's folder. The case of `xq train imitate` leaves one."""
    if not Path("imitate").exists():
        command(f"train imitate --records {pgn(10)} --out imitate {TINY_RUN}")()
    return "imitate"


def on(function: Callable[..., Any], *makers: Callable[[int], Any]) -> Callable[[int], Work]:
    """Prepares a call of the function on what each maker gives for the size."""
    return lambda size: functools.partial(function, *(make(size) for make in makers))


# The simulator


def batched(function: Callable[..., Any], env: xq.Env = XIANGQI) -> Callable[[int], Work]:
    """Prepares `function(key, state, action)` under `jit` and `vmap`."""

    def prepare(size: int) -> Work:
        states, keys = positions(size, env), jax.random.split(key(), size)
        return functools.partial(
            jax.jit(jax.vmap(function)), *jax.device_put((keys, states, legal(size, env)))
        )

    return prepare


@functools.cache
def legal(count: int, env: xq.Env = XIANGQI) -> np.ndarray:
    """An action for each of the positions."""
    if count < BATCHES[-1]:
        return legal(BATCHES[-1], env)[:count]
    keys = jax.random.split(key(), count)
    return np.asarray(jax.jit(jax.vmap(env.sample_action))(keys, positions(count, env)))


def one_by_one(function: Callable[[xq.State, int], Any]) -> Callable[[int], Work]:
    """Prepares a loop over single games, each with a legal action."""

    def prepare(size: int) -> Work:
        states = [jax.device_put(take(positions(size), i)) for i in range(size)]
        actions = legal(size).tolist()
        return lambda: list(map(function, states, actions, strict=True))

    return prepare


def array_cases() -> Iterator[Case]:
    env, chess, tictactoe = XIANGQI, xq.make("chess"), xq.make("tictactoe")
    shaped = xq.with_capture_rewards(env)

    def mirrored(_: jax.Array, state: xq.State, action: jax.Array) -> Any:
        planes, mask = env.observe(state), env.legal_mask(state)
        return env.mirror_observation(planes), env.mirror_policy(mask), env.mirror_action(action)

    functions = {
        "reset": lambda k, s, a: env.reset(k),
        "step": lambda k, s, a: env.step(s, a),
        "legal_mask": lambda k, s, a: env.legal_mask(s),
        "legal_actions, count_moves": lambda k, s, a: (env.legal_actions(s), env.count_moves(s)),
        "sample_action": lambda k, s, a: env.sample_action(k, s),
        "observe": lambda k, s, a: env.observe(s),
        "observe_packed, unpack": lambda k, s, a: env.unpack_observation(env.observe_packed(s)),
        "mirror_*": mirrored,
        "agents.Greedy": lambda k, s, a: xq.agents.Greedy(env)(k, s),
        "agents.Blundering": lambda k, s, a: xq.agents.named(env, "greedy,blunders=0.5")(k, s),
    }
    for name, function in functions.items():
        yield Case(f"vmap: {name}", "games", BATCHES, batched(function))
    resetting = batched(functools.partial(xq.step_and_reset, shaped))
    yield Case("vmap: step_and_reset, with_capture_rewards", "games", BATCHES[1:2], resetting)
    for name, other in ("chess", chess), ("tictactoe", tictactoe):
        step = batched(
            lambda k, s, a, e=other: (e.step(s, a), e.observe(s), e.legal_mask(s)), other
        )
        yield Case(f"vmap: {name} step, observe, legal_mask", "games", BATCHES[1:], step)
    perfect = batched(lambda k, s, a: xq.agents.Perfect(tictactoe)(k, s), tictactoe)
    yield Case("vmap: agents.Perfect", "games", BATCHES, perfect)

    def roll_out(plies: int) -> Work:
        states = jax.device_put(positions(BATCHES[1]))
        calls = range(plies // PLIES)
        return lambda: [xq.rollout(env, env.sample_action, key(), states, PLIES) for _ in calls]

    yield Case("rollout of 1,024 games", "plies", (PLIES, 10 * PLIES), roll_out)


def text_cases() -> Iterator[Case]:
    env, chess = XIANGQI, xq.make("chess")
    functions = {
        "step": env.step,
        "legal_mask, observe": lambda s, a: (env.legal_mask(s), env.observe(s)),
        "to_fen, from_fen": lambda s, a: env.from_fen(env.to_fen(s)),
        "format_move, parse_move": lambda s, a: env.parse_move(s, env.format_move(s, a, "chinese")),
        "explain": lambda s, a: env.explain(s, (a + 1) % env.num_actions),
        "to_text, status": lambda s, a: env.to_text(s),
    }
    for name, function in functions.items():
        yield Case(f"one by one: {name}", "games", HUNDREDS, one_by_one(function))

    def pick_all(states: xq.State) -> list[xq.State]:
        return [xq.game_at(states, i) for i in range(len(states.winner))]

    def on_device(size: int) -> xq.State:
        return jax.device_put(positions(size))

    def ruled(count: int) -> list[xq.State]:
        return [env.from_fen("startpos moves" + 2 * " b0c2 b9c7 c2b0 c7b9")] * count

    def explain_all(states: list[xq.State]) -> list[str]:
        return [str(xq.xiangqi.explain_ruling(state)) for state in states]

    yield Case("game_at", "games", HUNDREDS, on(pick_all, on_device))
    yield Case("explain_ruling", "games", TENS, on(explain_all, ruled))
    for game, one in ("xiangqi", env), ("chess", chess):
        plain, moved = (
            functools.partial(fens, env=one),
            functools.partial(fens_with_moves, game=game),
        )
        states = functools.partial(positions, env=one)
        yield Case(f"from_fen, {game}", "FENs", BATCHES, on(one.from_fen, plain))
        yield Case(f"from_fen with 20 moves, {game}", "FENs", HUNDREDS, on(one.from_fen, moved))
        yield Case(f"to_fen, {game}", "FENs", BATCHES, on(one.to_fen, states))
    started = on(lambda texts: xq.with_start_positions(env, texts).reset(key()), fens)
    yield Case("with_start_positions, reset", "FENs", BATCHES, started)
    yield Case("policy_head", "heads", ONCE, on(lambda: xq.xiangqi.policy_head("cchess-zero")))


# Records and pictures


def record_cases() -> Iterator[Case]:
    def read(path: str, **options: str) -> list[records.Record]:
        return list(records.read_games(path, **options))

    def batches(some: list[records.Record]) -> int:
        return sum(1 for _ in records.training_batches(XIANGQI, some, 256, seed=SEED))

    def from_rollout(boards: int) -> Work:
        tictactoe = xq.make("tictactoe")
        return functools.partial(records.from_rollout, tictactoe, *played(boards, tictactoe))

    chess_games = functools.partial(games, game="chess")
    chess_pgn = functools.partial(pgn, notation="san", game="chess")
    write = functools.partial(records.write_games, "out.pgn")
    cases = {
        "write_games": on(functools.partial(write, notation="wxf"), games),
        "read_games": on(read, pgn),
        "read_games, a folder": on(read, folder),
        "training_batches": on(batches, games),
        "start_positions": on(functools.partial(records.start_positions, ply=10), games),
    }
    for name, prepare in cases.items():
        yield Case(f"records: {name}", "games", HUNDREDS, prepare)
    yield Case("records: read_games, one long game", "plies", HUNDREDS, on(read, long_pgn))
    yield Case("records: write_games, chess", "games", TENS, on(write, chess_games))
    read_chess = on(functools.partial(read, game="chess"), chess_pgn)
    yield Case("records: read_games, chess", "games", TENS, read_chess)
    ended = on(lambda rollout: records.from_rollout(XIANGQI, *rollout), played)
    yield Case("records: from_rollout", "boards", BATCHES, ended)
    yield Case("records: from_rollout, tictactoe", "boards", TENS, from_rollout)


def in_window(work: Work, keys: str) -> Work:
    """The work, with any window that it opens given a key for each frame, and then closed."""
    import pygame

    def run() -> Any:
        codes = {">": pygame.K_RIGHT}
        presses = [
            [pygame.Event(pygame.KEYDOWN, key=codes.get(k, ord(k)), unicode="")] for k in keys
        ]
        frames = [*presses, [], [pygame.Event(pygame.QUIT)]]
        with mock.patch("xq_viz.screen.Screen.wait", side_effect=frames):
            return work()

    return run


def picture_cases() -> Iterator[Case]:
    env = XIANGQI

    def grid(size: int) -> Work:
        return lambda: xq_viz.picture(env, positions(size), games=range(size)).save("grid.png")

    def viewed(plies: int) -> Work:
        return in_window(functools.partial(xq_viz.view, env, line(plies)), ">" * 10)

    def stacked(plies: int) -> xq.State:
        return jax.tree.map(lambda leaf: leaf[:, None], stack(line(plies).states))

    def of_rollout(**options: Any) -> Callable[[int], Work]:
        return on(lambda rollout: xq_viz.games_of(env, *rollout, **options), played)

    with_policy = one_by_one(lambda s, a: xq_viz.picture(env, s, policy=env.legal_mask(s)).svg())
    yield Case("viz: games_of", "boards", HUNDREDS, of_rollout())
    yield Case("viz: games_of, by reason", "boards", BATCHES, of_rollout(reason="checkmate"))
    for name, prepare in {
        "line_of a record": on(functools.partial(xq_viz.line_of, env), long_game),
        "line_of states": on(functools.partial(xq_viz.line_of, env, game=0), stacked),
        "Line.record": on(xq_viz.Line.record, line),
        "replay": on(lambda game: xq_viz.replay(env, game).html(), line),
        "view, 10 steps": viewed,
    }.items():
        yield Case(f"viz: {name}", "plies", HUNDREDS, prepare)
    yield Case(
        "viz: picture, rgb", "games", TENS, one_by_one(lambda s, a: xq_viz.picture(env, s).rgb())
    )
    yield Case("viz: picture with a policy, svg", "games", TENS, with_policy)
    yield Case("viz: picture of a grid, png", "games", (1, 16, 160), grid)
    yield Case(
        "viz: planes", "games", TENS[:2], one_by_one(lambda s, a: xq_viz.planes(env, s).rgb())
    )
    yield Case("viz: save_gif", "plies", TENS, on(lambda g: xq_viz.save_gif(g, "out.gif"), line))


# Adapters


def first_legal(masks: Any) -> Any:
    return np.asarray(masks).argmax(-1)


def stepping(made: Any, steps: int, **options: Any) -> Work:
    """A reset of a Gymnasium environment, single or batched, and some steps."""

    def run() -> None:
        _, info = made.reset(seed=SEED, options=options)
        for _ in range(steps):
            _, _, terminated, _, info = made.step(first_legal(info["action_mask"]))
            if np.ndim(terminated) == 0 and terminated:
                _, info = made.reset()

    return run


def adapter_cases() -> Iterator[Case]:
    name = "xq/Xiangqi-v0"

    def vector(**options: Any) -> Callable[[int], Work]:
        return lambda size: stepping(gymnasium.make_vec(name, size, **options), 10)

    def from_fens(size: int) -> Work:
        return stepping(gymnasium.make_vec(name, size), 0, fen=fens(size))

    def sb3(size: int) -> Work:
        from xq_adapters.sb3 import GameVecEnv

        made = GameVecEnv("tictactoe", size)
        made.reset()
        return lambda: [made.step(first_legal(made.env_method("action_masks"))) for _ in range(10)]

    def pgx(size: int) -> Work:
        import xq_adapters.pgx

        made = xq_adapters.pgx.make("tic_tac_toe")
        state = jax.jit(jax.vmap(made.init))(jax.random.split(key(), size))
        return functools.partial(
            jax.jit(jax.vmap(made.step)), state, first_legal(state.legal_action_mask)
        )

    def petting_zoo(steps: int) -> None:
        from xq_adapters import pettingzoo

        made = pettingzoo.env("xiangqi")
        made.reset(seed=SEED)
        for _ in range(steps):
            seen, _, terminated, _, _ = made.last()
            made.reset() if terminated else made.step(first_legal(seen["action_mask"]))

    def old_gym(steps: int) -> None:
        made, rng = gym_xiangqi.make("gym_xiangqi:xiangqi-v0"), np.random.default_rng(SEED)
        made.reset()
        for _ in range(steps):
            if made.step(rng.choice(made.legal_actions))[2]:
                made.reset()

    def adversarial(steps: int) -> None:
        import xq_adapters.adversarial  # noqa: F401

        made = gymnasium.make("Xiangqi-v0")
        made.reset(seed=SEED)
        for _ in range(steps):
            if made.step(made.action_space.sample())[2]:
                made.reset()

    yield Case("Gymnasium Env", "steps", HUNDREDS, lambda n: stepping(gymnasium.make(name), n))
    yield Case("VectorEnv, 10 steps", "games", BATCHES[1:], vector())
    yield Case("VectorEnv, 10 steps against greedy", "games", (4096,), vector(opponent="greedy"))
    yield Case("VectorEnv, reset from FENs", "games", BATCHES[1:], from_fens)
    yield Case("PettingZoo", "steps", HUNDREDS, on(petting_zoo, int))
    yield Case("gym-xiangqi", "steps", HUNDREDS, on(old_gym, int))
    yield Case("adversarial-gym", "steps", HUNDREDS, on(adversarial, int))
    yield Case("Stable-Baselines3, 10 tictactoe steps", "games", BATCHES[1:], sb3)
    yield Case("Pgx, a tictactoe step", "games", BATCHES, pgx)


# Players and commands

TINY_RUN = "--iterations 1 --set channels=8 --set blocks=1 --set updates=2 --set rating_share=0"


def command(words: str, typed: str = "") -> Work:
    """`xq` in this process, with so much on its standard input."""

    def run() -> None:
        with (
            mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(typed.encode()))),
            contextlib.redirect_stdout(io.StringIO()),
            contextlib.redirect_stderr(io.StringIO()) as errors,
        ):
            if cli.main(words.split()):
                raise RuntimeError(errors.getvalue().splitlines()[-1])

    return run


def command_cases() -> Iterator[Case]:
    def case(words: str, unit: str, sizes: tuple[int, ...], make: Callable[..., Any] = int) -> Case:
        name = words.removesuffix(TINY_RUN).replace("{}", "_")
        return Case(f"xq {name.strip()}", unit, sizes, lambda n: command(words.format(make(n))))

    def start() -> None:
        program = "from xq_adapters.cli import run_and_exit; run_and_exit()"
        subprocess.run([sys.executable, "-c", program, "--help"], check=True, capture_output=True)

    def served(texts: list[str]) -> Work:
        return command(f"uci {SEARCHER}", "".join(f"position fen {t}\ngo\n" for t in texts))

    def other_games(count: int) -> Work:
        return served([after(game, PLIES) for game in games(count)])

    def one_game(plies: int) -> Work:
        return served([after(long_game(plies), ply) for ply in range(plies)])

    def in_turn(moves: int) -> Work:
        turns = (after(game, ply) for ply in range(0, PLIES, 2) for game in games(10))
        return served(list(itertools.islice(turns, moves)))

    yield Case("xq --help, in a new process", "runs", ONCE, on(start))
    yield case("perft --depth {}", "plies", (1, 3, 4))
    yield case("bench --game tictactoe --batch {}", "games", BATCHES[1:2])
    yield case("selfplay --batch 1024 --games {}", "games", BATCHES[1:])
    yield case("selfplay --batch 1024 --save out.pgn --force --games {}", "games", BATCHES[1:2])
    yield case("convert {} out.pgn --force", "games", HUNDREDS, pgn)
    yield case("view {} --save out.png --force", "games", HUNDREDS, pgn)
    yield case("match greedy random --games {}", "games", HUNDREDS)
    yield case(f"match {SEARCHER} greedy --save out.pgn --force --games {{}}", "games", TENS)
    yield case("rate greedy --games {}", "games", (2, 20))
    yield case(f"analyse {SEARCHER} --top {{}}", "lines", (1, 4, 40))
    yield case(f"analyse {SEARCHER} {{}}", "plies", HUNDREDS, long_pgn)
    yield Case("xq uci, a new game of 80 plies each time", "moves", TENS, other_games)
    yield Case("xq uci, ten games in turn", "moves", (1, 40, 400), in_turn)
    yield Case("xq uci, one game", "moves", TENS, one_game)
    yield Case("xq play, and a hint", "runs", ONCE, lambda _: in_window(command("play"), "h"))
    for algorithm in "ppo", "alphazero":
        yield case(f"train {algorithm} --game tictactoe --out {algorithm} {TINY_RUN}", "runs", ONCE)
    yield case(f"train imitate --records {{}} --out imitate {TINY_RUN}", "games", (10,), pgn)
    yield case("export {} out.safetensors --force", "runs", ONCE, lambda _: trained())


def player_cases() -> Iterator[Case]:
    env, tictactoe = XIANGQI, xq.make("tictactoe")

    def decide(name: Callable[[], str]) -> Callable[[int], Work]:
        return lambda n: functools.partial(open_player(env, name()).decide, key(), positions(n))

    def round_robin(count: int) -> Any:
        players = [open_player(tictactoe, name) for name in ("random", "greedy", "perfect")]
        return matches.round_robin(tictactoe, players, count).standings

    def analyse(state: xq.State, _: int) -> Any:
        return analysis.analyse_position(env, open_player(env, SEARCHER), state)

    def search(size: int) -> Work:
        from xq_jax.search import search

        def evaluate(states: xq.State) -> Any:
            return np.zeros((size, tictactoe.num_actions), np.float32), states.rewards[:, 0]

        searching = jax.jit(lambda k, states: search(tictactoe, evaluate, k, states).weights)
        return functools.partial(searching, key(), positions(size, tictactoe))

    def collect(size: int) -> Work:
        from xq_jax.train import advantages, collect

        def policy(keys: jax.Array, states: xq.State) -> Any:
            return jax.vmap(tictactoe.sample_action)(keys, states), value(states)

        def value(states: xq.State) -> jax.Array:
            return states.rewards[:, 0]

        @jax.jit
        def estimate(states: xq.State) -> jax.Array:
            states, (values, results) = collect(tictactoe, policy, value, key(), states, 16)
            return advantages(values, value(states), results, 0.98, 0.7)

        return functools.partial(estimate, positions(size, tictactoe))

    yield Case(f"decide: {SEARCHER}", "games", HUNDREDS, decide(lambda: SEARCHER))
    yield Case("decide: a trained network", "games", HUNDREDS, decide(trained))
    yield Case("analyse_position", "games", TENS[:2], one_by_one(analyse))
    yield Case("round_robin of three, tictactoe", "games", HUNDREDS, on(round_robin, int))
    yield Case("search, tictactoe", "games", (128, 1280), search)
    yield Case("collect, advantages, tictactoe", "games", BATCHES[1:], collect)


# Measuring


class Cost(NamedTuple):
    seconds: float
    compiling: float
    megabytes: float


class Meter:
    """Times calls by a clock, and learns from JAX when it traces or compiles."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock, self._depth, self._compiling = clock, 0, 0.0
        jax.monitoring.register_scalar_listener(functools.partial(self._note, +1))
        jax.monitoring.register_event_duration_secs_listener(functools.partial(self._note, -1))

    def measure(self, work: Work) -> Cost:
        first = self._once(work)
        if first.seconds >= WORTH_REPEATING:
            return first
        second = self._once(work)._replace(compiling=first.compiling)
        if second.seconds >= SWAMPED_BY_PAGE_FAULTS:
            return second
        started = self._clock()
        jax.block_until_ready(work())
        return second._replace(seconds=self._clock() - started)

    def _once(self, work: Work) -> Cost:
        gc.freeze()  # or a collection would search all that earlier cases have left
        ctypes.CDLL(None).malloc_trim(0)  # or the call would reuse freed memory, unseen
        Path("/proc/self/clear_refs").write_text("5")  # forgets the peak
        self._compiling, before, started = 0.0, peak_megabytes(), self._clock()
        jax.block_until_ready(work())
        seconds = self._clock() - started - self._compiling
        return Cost(seconds, self._compiling, peak_megabytes() - before)

    def _note(self, step: int, event: str, *_: Any, **__: Any) -> None:
        """Traces nest, so only the outermost's start and end count."""
        if event.startswith("/jax/core/compile/"):
            self._depth += step
            if self._depth == (step > 0):
                self._compiling -= step * self._clock()


def peak_megabytes() -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def cpu_seconds() -> float:
    return time.process_time() + os.times().children_user + os.times().children_system


def row(case: Case, meter: Meter) -> str:
    sizes = f"{' / '.join(f'{size:,}' for size in case.sizes)} {case.unit}"
    try:
        seconds, compiling, megabytes = zip(
            *(meter.measure(case.prepare(size)) for size in case.sizes), strict=True
        )
    except Exception as error:
        reason = " ".join(f"{type(error).__name__}: {error}".replace("|", "/").split())
        return f"| {case.name} | {sizes} | failed: {reason[:200]} | | | |"
    columns = (seconds, ".3g"), (compiling, ".1f"), (megabytes, ".0f")
    cells = [" / ".join(format(round(x, 5), form) for x in figures) for figures, form in columns]
    is_tenfold = case.sizes[-2:-1] == (case.sizes[-1] / 10,)
    growth = f"{seconds[-1] / seconds[-2]:.1f}" if is_tenfold else ""
    return f"| {' | '.join([case.name, sizes, *cells, growth])} |"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", help="only the cases whose name has one of these")
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a machine that is busy")
    arguments = parser.parse_args()
    groups = array_cases, text_cases, record_cases, picture_cases, adapter_cases, command_cases
    every = itertools.chain(*(group() for group in (*groups, player_cases)))
    cases = [c for c in every if any(name in c.name for name in arguments.names or [""])]
    if not cases:
        parser.error(f"no case has {' or '.join(arguments.names)} in its name")

    xq.tune_cpu()
    os.environ["SDL_VIDEODRIVER"] = "dummy"
    if not jax.config.values["jax_compilation_cache_dir"]:  # or commands would bring their own
        jax.config.update("jax_enable_compilation_cache", False)
    clock = cpu_seconds if arguments.cpu else time.perf_counter
    meter, started = Meter(clock), clock()
    print(f"{describe_machine()}; {'CPU' if arguments.cpu else 'wall'} time\n")
    print("| Case | Sizes | Seconds | Compiling | Peak MB | Growth |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for case in cases:
            print(row(case, meter), flush=True)
    print(f"\n{clock() - started:.0f} s in all")


if __name__ == "__main__":
    main()
