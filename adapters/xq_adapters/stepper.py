"""The batched stepper under the Gymnasium, PettingZoo and Stable-Baselines3 interfaces."""

import copy
import dataclasses
import functools
import itertools
import math
import secrets
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from jax import Array

import xq_jax as xq
from xq_adapters.episode_log import EpisodeLog
from xq_adapters.forking import check_not_forked
from xq_adapters.games import environment
from xq_adapters.host_loop import HostLoop
from xq_adapters.opponents import AnyOpponent, Opponent
from xq_adapters.single_agent import Episode, Feedback, SingleAgentEnv, Trace, View
from xq_jax.core.fen_batches import states_of
from xq_jax.core.move_set import NO_ACTION, narrowed
from xq_jax.utils.checks import check_choice, check_count
from xq_jax.xla.trees import select, take

if TYPE_CHECKING:
    from xq_viz import Line

MAX_GAMES = 2**20
_WORD = 2**32


class Step(NamedTuple):
    """The result of a step. With a same-step reset, `final` is the view before the reset."""

    view: View
    feedback: Feedback
    final: View | None


class Stepper:
    """`count` boards, or with None one board whose arrays have no batch axis.

    Args:
        game: a game's name, or any `xq_jax.Env`.
        opponent: a player's name, a `Player`, or a policy for one game.
        learner: its side against an opponent: 0, 1, a side's name, or "random".
        keep_episodes: how many of each board's earlier episodes `episodes` can replay, beside the
            one under way. With None it replays none, and nothing is noted.
        **rules: the options of `xq_jax.make`.
    """

    def __init__(
        self,
        game: str | xq.Env,
        count: int | None = None,
        mode: AutoresetMode = AutoresetMode.DISABLED,
        to_numpy: bool = True,
        compact: bool = False,
        /,
        *,
        opponent: AnyOpponent | None = None,
        learner: int | str | None = None,
        max_episode_steps: int | None = None,
        keep_episodes: int | None = None,
        **rules: Any,
    ) -> None:
        if count is not None:
            check_count("num_envs", count, most=MAX_GAMES)
        if max_episode_steps is not None:
            check_count("max_episode_steps", max_episode_steps)
        self.env = env = _environment(game, rules)
        side = _side(env, learner, opponent)
        self._opponent = None if opponent is None else Opponent.of(env, opponent)
        act = self._opponent and self._opponent.act
        agent_env = SingleAgentEnv(env, act, side, max_episode_steps, compact)
        self.observation_space = spaces.Box(0, env.observation_high, dtype=np.uint8)
        if compact:
            packed = jax.eval_shape(lambda: env.observe_packed(env.reset()))
            limits = np.iinfo(packed.dtype)
            self.observation_space = spaces.Box(limits.min, limits.max, packed.shape, packed.dtype)
        self.action_space = spaces.Discrete(env.num_actions)
        self._shape = () if count is None else (count,)
        self._reset, self._step = (
            _Reset(agent_env, self._shape),
            _Step(agent_env, self._shape, mode),
        )
        self._to_numpy, self._log = to_numpy, None
        if keep_episodes is not None:
            check_count("keep_episodes", keep_episodes, least=0)
            self._log = EpisodeLog(agent_env, count, keep_episodes)
        self._started = self._is_seeded = False

    @functools.cached_property
    def _loop(self) -> HostLoop:
        """Made on first use: Gymnasium's workers report the errors of `reset`, and no earlier."""
        check_not_forked()
        episodes = _blank_episodes(self.env, self._shape, traced=self._log is not None)
        return HostLoop(episodes, math.prod(self._shape), to_numpy=self._to_numpy)

    @property
    def state(self) -> xq.State:
        """The games as they stand."""
        self._check_started()
        episodes: Episode = self._loop.carry
        return episodes.state

    def episodes(self, board: int | None = None) -> list[Line]:
        """The kept episodes of one board, or of all in turn. A board's last is under way."""
        if self._log is None:
            raise RuntimeError("no episodes are kept: make the environment with keep_episodes=N")
        return self._log.lines(board)

    def reset(
        self,
        seed: int | Sequence[int | None] | None = None,
        fen: str | Sequence[str] | None = None,
        chosen: Any = None,
    ) -> View:
        """Starts games on all boards, or on those chosen by a mask. Board i takes `seed + i`."""
        if chosen is None:
            chosen = np.ones(self._shape, bool)
        else:
            self._check_started()
            chosen = np.asarray(chosen)
            if (chosen.dtype, chosen.shape) != (bool, self._shape):
                found = f"{chosen.dtype}{list(chosen.shape)}"
                raise ValueError(f"reset_mask must be bool{list(self._shape)}, not {found}")
        loop, starts = self._loop, None if fen is None else self._starts(fen)
        view: View = loop.call(self._reset, chosen, *self._seeds(seed), starts, self._params)
        self._started = self._is_seeded = True
        if self._log:
            self._log.begin(loop.carry, chosen)
        return view

    def set_opponent(self, opponent: AnyOpponent | Mapping[str, Any]) -> None:
        """Has another opponent reply from now on, or the same one with these parameters."""
        if (old := self._opponent) is None:
            raise ValueError("this environment is for self-play: make it with opponent=")
        if isinstance(opponent, Mapping):
            if _outline(opponent) != _outline(old.params):
                raise ValueError("these parameters do not have the shapes of the opponent's own")
            self._opponent = old._replace(params=jax.tree.map(jnp.array, opponent))
            return
        self._opponent = new = Opponent.of(self.env, opponent)
        old.close()
        if new.act != old.act or _outline(new.params) != _outline(old.params):
            agent_env = copy.replace(self._step.agent_env, opponent=new.act)
            self._reset = copy.replace(self._reset, agent_env=agent_env)
            self._step = copy.replace(self._step, agent_env=agent_env)

    def close(self) -> None:
        """Ends any engine that was started as the opponent."""
        if self._opponent:
            self._opponent.close()

    def reseed(self, generator: np.random.Generator) -> None:
        """Gives every board a new random stream, drawn from a generator, from now on."""
        words, _ = self._seeds(int(generator.integers(2**63)))
        draws = np.zeros(self._shape, np.uint32)
        self._loop.carry = self._loop.carry._replace(seed=words, draws=draws)
        self._is_seeded = True

    def step(self, actions: Any) -> Step:
        """Plays an action on every board. One that is illegal or out of range forfeits."""
        self._check_started()
        step: Step = self._loop.call(self._step, self._checked(actions), self._params)
        if self._log:
            self._log.step(self._loop.carry, self._step.mode == AutoresetMode.SAME_STEP)
        return step

    @property
    def _params(self) -> Any:
        return self._opponent and self._opponent.params

    def _check_started(self) -> None:
        if not self._started:
            raise RuntimeError("call reset() on every board first")

    def _checked(self, actions: Any) -> Any:
        if isinstance(actions, int | np.integer) and type(actions) is not bool and not self._shape:
            return np.int32(actions if 0 <= actions < self.env.num_actions else NO_ACTION)
        array = narrowed(actions)
        if array.shape != self._shape or array.dtype.kind not in "iu":
            expected = f"integers of shape {self._shape}" if self._shape else "one integer"
            error = ValueError if array.shape != self._shape else TypeError
            raise error(f"expected {expected} as action, not {array.dtype} of shape {array.shape}")
        return array

    def _seeds(self, seed: int | Sequence[int | None] | None) -> tuple[np.ndarray, np.ndarray]:
        """uint32[..., 2], and bool[...]: which boards take a new seed."""
        count = math.prod(self._shape)
        if seed is None and self._is_seeded:
            return np.zeros((*self._shape, 2), np.uint32), np.zeros(self._shape, bool)
        if not isinstance(seed, Sequence | np.ndarray):
            first: Any = secrets.randbits(63) if seed is None else seed
            check_count("seed", first, least=0, most=_WORD**2 - 1)
            seed = range(int(first), int(first) + count)
        if len(seed) != count:
            raise ValueError(f"expected one seed, or one for each of {count} boards")
        taken = [number is not None or not self._is_seeded for number in seed]
        numbers = (secrets.randbits(63) if number is None else int(number) for number in seed)
        words = np.array([divmod(number % _WORD**2, _WORD) for number in numbers], np.uint32)
        return words.reshape(*self._shape, 2), np.reshape(taken, self._shape)

    def _starts(self, fen: str | Sequence[str]) -> xq.State:
        count = math.prod(self._shape)
        fens = [fen] * count if isinstance(fen, str) else list(fen)
        if len(fens) != count:
            raise ValueError(
                f"expected one FEN, or one for each of {count} boards, not {len(fens)}"
            )
        rows = {text: row for row, text in enumerate(dict.fromkeys(fens))}
        try:
            states = states_of(self.env, rows)
        except ValueError as error:  # its index is among the different FENs, and is no board's
            raise error.__cause__ or error from None
        for text, row in itertools.compress(rows.items(), states.done):
            status = self.env.status(take(states, row))
            raise xq.FenError(f"the game is already over: {status}, in {text!r}")
        return take(states, np.reshape([rows[text] for text in fens], self._shape))


@dataclasses.dataclass(frozen=True)
class _Reset:
    agent_env: SingleAgentEnv
    shape: tuple[int, ...]

    def __call__(self, *arguments: Any) -> tuple[Episode, View]:
        one = functools.partial(self._one, arguments[-1])
        return (jax.vmap(one) if self.shape else one)(*arguments[:-1])

    def _one(
        self,
        params: Any,
        episode: Episode,
        chosen: Array,
        seed: Array,
        seeded: Array,
        start: xq.State | None,
    ) -> tuple[Episode, View]:
        seeded_episode = select(seeded, episode._replace(seed=seed, draws=jnp.uint32(0)), episode)
        episode = select(
            chosen,
            self.agent_env.opponent_step(self.agent_env.reset(seeded_episode, start), params),
            episode,
        )
        return episode, self.agent_env.view(episode)


@dataclasses.dataclass(frozen=True)
class _Step:
    agent_env: SingleAgentEnv
    shape: tuple[int, ...]
    mode: AutoresetMode

    def __call__(self, episodes: Episode, actions: Array, params: Any) -> tuple[Episode, Step]:
        one = functools.partial(self._one, params)
        return (jax.vmap(one) if self.shape else one)(episodes, actions)

    def _one(self, params: Any, episode: Episode, action: Array) -> tuple[Episode, Step]:
        agent_env, final = self.agent_env, None
        moved = agent_env.step(episode, action)
        if self.mode == AutoresetMode.NEXT_STEP:
            moved = select(episode.over, agent_env.reset(episode), moved)
        episode, feedback = agent_env.feedback(agent_env.opponent_step(moved, params))
        if self.mode == AutoresetMode.SAME_STEP:
            final = agent_env.view(episode)
            episode = select(
                episode.over, agent_env.opponent_step(agent_env.reset(episode), params), episode
            )
        return episode, Step(agent_env.view(episode), feedback, final)


def _blank_episodes(env: xq.Env, shape: tuple[int, ...], traced: bool) -> Episode:
    state, words = jax.eval_shape(env.reset), np.zeros(2, np.uint32)
    number = state.step_count
    trace = Trace(state, number, number, number) if traced else None
    fields = state, number, state.rewards, number, np.False_, words, words[0], trace
    return Episode(*jax.tree.map(lambda leaf: np.zeros(shape + leaf.shape, leaf.dtype), fields))


def _environment(game: str | xq.Env, rules: dict[str, Any]) -> xq.Env:
    try:
        return environment(game, rules)
    except xq.UnknownOptionError as error:
        others = "opponent, learner, keep_episodes, mask_in_observation, render_mode"
        raise xq.UnknownOptionError(f"{error}, and here {others}") from None


def _outline(params: Any) -> Any:
    return jax.tree.flatten(jax.tree.map(lambda leaf: f"{leaf.dtype}{leaf.shape}", params))


def _side(env: xq.Env, learner: int | str | None, opponent: object) -> int | None:
    if opponent is None and learner is not None:
        raise ValueError("learner= needs opponent=: in self-play the learner moves for both sides")
    if isinstance(learner, str):
        names = [name.lower() for name in env.game.player_names]
        check_choice("learner", learner.lower(), [*names, "random"])
        return names.index(learner.lower()) if learner.lower() in names else None
    if learner is not None:
        check_count("learner", learner, least=0, most=1)
    return None if learner is None else int(learner)
