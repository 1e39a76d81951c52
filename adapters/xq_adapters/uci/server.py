"""A player as an engine, which speaks UCI and for Xiangqi UCCI."""

import copy
import math
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import TextIO

import jax
import numpy as np

import xq_jax as xq
from xq_adapters.uci.dialect import CENTIPAWNS_A_UCCI_POINT, Dialect
from xq_adapters.uci.limits import Limits
from xq_adapters.uci.positions import Positions
from xq_adapters.uci.thinking import Thinking
from xq_jax.agents.alphabeta.evaluation import UNIT
from xq_jax.agents.alphabeta.policy import MAX_NODES, can_search
from xq_jax.core.errors import quote
from xq_jax.core.move_set import listed
from xq_jax.core.state import on_host
from xq_jax.players import Player, Thought

_LONGEST_LINE = 2**17
_SUREST_VALUE = 0.9999


class Server:
    """Answers a GUI's commands. Ranks count from 0, unless the GUI sets `UCI_Variant`."""

    def __init__(self, env: xq.Env, player: Player, name: str, out: TextIO, seed: int = 0) -> None:
        if not can_search(env):
            raise ValueError("an engine plays only standard Xiangqi and chess")
        self._env, self._player, self._name, self._out = env, player, name, out
        self._is_xiangqi = isinstance(env.game, xq.xiangqi.Xiangqi)
        self._dialect, self._ticks_a_second = Dialect(), 1000
        self._key, self._speaking = jax.random.key(np.uint32(seed)), threading.Lock()
        self._thinking: Thinking | None = None
        self._is_warm = False
        self._positions, self._was_given_position = Positions(env), False
        self._state: xq.State | None = None
        self._banned: list[int] = []
        self._commands: dict[str, Callable[[list[str]], None]] = {
            "uci": lambda _: self._greet("uci"),
            "isready": self._isready,
            "setoption": self._setoption,
            "position": self._set_position,
            "go": self._go,
            "stop": self._stop,
            "ponderhit": self._ponderhit,
            **dict.fromkeys(("ucinewgame", "debug", "register", "quit"), lambda _: None),
        }
        if self._is_xiangqi:
            self._commands |= {
                "ucci": lambda _: self._greet("ucci"),
                "banmoves": self._banmoves,
                "probe": lambda _: self._say("pophash"),
            }

    def serve(self, lines: TextIO) -> None:
        """Goes on until `quit`, or until the input ends and the last move is given."""
        try:
            while line := lines.readline(_LONGEST_LINE):
                if self._obey(line.split()) == "quit":
                    break
            else:
                self._finish()
        finally:
            if self._thinking:
                self._thinking.stop()
        if self._dialect.is_ucci:
            self._say("bye")

    def _obey(self, words: list[str]) -> str | None:
        """Carries out a line. As UCI asks, words before the first known one are passed over."""
        command = next((word for word in words if word in self._commands), None)
        try:
            if command:
                self._commands[command](words[words.index(command) + 1 :])
            elif words:
                raise ValueError(f"unknown command {quote(words[0])}")
        except ValueError as error:
            self._say(f"info string {error}")
        return command

    def _say(self, line: str) -> None:
        with self._speaking:
            print(" ".join(line.split()), file=self._out, flush=True)

    def _greet(self, protocol: str) -> None:
        self._finish()
        self._dialect = Dialect(protocol)
        self._ticks_a_second = 1 if self._dialect.is_ucci else 1000
        self._say(f"id name xq_jax {xq.__version__} {self._name}")
        self._say("id author the xq_jax project")
        if self._dialect.is_ucci:
            self._say("option usemillisec type check default false")
            self._warm_up()  # UCCI has an engine ready by `ucciok`
        elif self._is_xiangqi:
            self._say("option name UCI_Variant type combo default xiangqi var xiangqi")
        self._say(f"{protocol}ok")

    def _isready(self, _: list[str]) -> None:
        self._warm_up()
        self._say("readyok")

    def _warm_up(self) -> None:
        """Compiles, before any clock runs."""
        if not self._is_warm:
            self._is_warm, start = True, self._env.reset()
            self._env.step(on_host(self._env.from_fen("startpos")), 0)
            next(self._player.think(self._key, _limited_to(self._env, on_host(start), bool), 1))

    def _setoption(self, words: list[str]) -> None:
        match [word.lower() for word in words if word not in ("name", "value")]:
            case ["uci_variant", "xiangqi"] if self._is_xiangqi:
                self._dialect = copy.replace(self._dialect, ranks_from_one=True)
            case ["usemillisec", "true" | "on" | "false" | "off" as flag] if self._dialect.is_ucci:
                self._ticks_a_second = 1000 if flag in ("true", "on") else 1
            case ["newgame"] | ["batch", _] if self._dialect.is_ucci:
                pass
            case _:
                raise ValueError(f"unknown option or value {quote(' '.join(words))}")

    def _set_position(self, words: list[str]) -> None:
        self._finish()
        self._was_given_position, self._state, self._banned = True, None, []
        self._state = self._positions.state_of(words, self._style)

    def _banmoves(self, words: list[str]) -> None:
        self._banned = self._actions(words)

    def _go(self, words: list[str]) -> None:
        self._finish()
        try:
            state = self._current()
            limits = Limits.parse(words, int(state.current_player), self._ticks_a_second)
            only, banned = self._actions(limits.moves), self._banned
        except ValueError as error:
            self._answer(error)
            return
        state = _limited_to(self._env, state, lambda a: a not in banned and (a in only or not only))
        self._key, key = jax.random.split(self._key)
        nodes = min(limits.nodes or MAX_NODES, MAX_NODES) if limits.replaces_budget else None
        self._thinking = Thinking(
            self._thoughts(key, state, nodes), limits, self._report, self._answer
        )
        self._thinking.start()

    def _thoughts(self, key: jax.Array, state: xq.State, nodes: int | None) -> Iterator[Thought]:
        if state.done or not state.position.words.any():
            raise ValueError(f"there is no move to make: {self._env.status(state)}")
        yield from self._player.think(key, state, nodes)

    def _stop(self, _: list[str]) -> None:
        if self._thinking and self._thinking.is_alive():
            self._thinking.stop()
        elif self._dialect.is_ucci and not self._thinking:
            self._say("nobestmove")

    def _ponderhit(self, _: list[str]) -> None:
        if self._thinking:
            self._thinking.start_clock()

    def _finish(self) -> None:
        if self._thinking:
            self._thinking.finish()
        self._thinking = None

    def _report(self, thought: Thought, seconds: float) -> None:
        nodes = thought.nodes
        fields = {
            "depth": thought.depth or 1,
            "score": _score(thought, self._dialect),
            "time": round(1000 * seconds),
            "nodes": nodes,
            "nps": round(nodes / seconds) if nodes and not self._dialect.is_ucci else None,
            "pv": self._text(thought.action),
        }
        self._say("info " + " ".join(f"{k} {v}" for k, v in fields.items() if v is not None))

    def _answer(self, outcome: Thought | Exception) -> None:
        if isinstance(outcome, Thought):
            self._say(f"bestmove {self._text(outcome.action)}")
        else:
            self._say(f"info string {outcome}")
            self._say("nobestmove" if self._dialect.is_ucci else "bestmove 0000")

    @property
    def _style(self) -> str:
        return self._dialect.style(self._is_xiangqi)

    def _current(self) -> xq.State:
        if not self._was_given_position:
            self._set_position(["startpos"])
        if self._state is None:
            raise ValueError("the last position was refused")
        return self._state

    def _actions(self, moves: Iterable[str]) -> list[int]:
        return [self._env.parse_move(self._current(), move, self._style) for move in moves]

    def _text(self, action: int) -> str:
        return self._dialect.spelled(self._env.format_move(self._current(), action))


def _limited_to(env: xq.Env, state: xq.State, is_allowed: Callable[[int], bool]) -> xq.State:
    """A state whose other moves are no longer legal, so that any player of ours avoids them."""
    words, starts, _ = jax.device_get(_moves(env, state.position))
    kept = np.zeros_like(words)
    for action in filter(is_allowed, listed(words, starts).tolist()):
        kept |= words & 1 << action - starts
    position = copy.replace(state.position, words=kept.reshape(state.position.words.shape))
    return state._replace(position=position)


_moves = jax.jit(lambda env, position: env.game.moves(position), static_argnums=0)


def _score(thought: Thought, dialect: Dialect) -> str | None:
    if thought.value is None:
        return None
    if thought.mate and not dialect.is_ucci:
        return f"mate {(thought.mate + (thought.mate > 0)) // 2}"
    score = thought.score
    if score is None:
        score = round(UNIT * math.atanh(np.clip(thought.value, -_SUREST_VALUE, _SUREST_VALUE)))
    return str(round(score / CENTIPAWNS_A_UCCI_POINT)) if dialect.is_ucci else f"cp {score}"
