"""Episodes of any game: resets, steps, rewards, forfeits and truncation."""

import dataclasses
import functools
from collections.abc import Iterable
from typing import Any, Protocol, cast

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from xq_jax.core import fen_batches
from xq_jax.core.errors import FenError, IllegalMoveError, move_error, quote
from xq_jax.core.game import Game
from xq_jax.core.move_set import NO_ACTION, MoveSet, narrowed
from xq_jax.core.outcome import NO_WINNER, EndReason, Outcome
from xq_jax.core.state import State, check_one_game, on_host
from xq_jax.utils.checks import check_choice, check_count, check_finite
from xq_jax.xla.compiling import compiled
from xq_jax.xla.kernels import materialise
from xq_jax.xla.trees import select

_FORBIDDEN = "the rules do not allow it"


class Starts(Protocol):
    """A source of start positions."""

    def draw(self, key: Array | None) -> Any:
        """Returns the setup of a new game."""


class Shaping(Protocol):
    """A reward for a move itself, on top of the result's."""

    def __call__(self, game: Game[Any, Any], position: Any, action: Array) -> Array:
        """float32: what the mover gains, and the opponent loses."""


@dataclasses.dataclass(frozen=True)
class Env:
    """A game and the options of its episodes; `xq_jax.make` builds one.

    The array methods are pure and written for one game: batch them with `jax.vmap`. The text
    methods run on the host, and all but the FEN's take one game.
    """

    game: Game[Any, Any]
    max_plies: int | None = None
    starts: Starts | None = None
    shaping: Shaping | None = None
    draw_reward: float = 0.0

    def __post_init__(self) -> None:
        if self.max_plies is not None:
            check_count("max_plies", self.max_plies)
        check_finite("draw_reward", self.draw_reward)

    @property
    def num_actions(self) -> int:
        """The length of a mask or a policy."""
        return self.game.num_actions

    @property
    def max_moves(self) -> int:
        """The length of `legal_actions`. No position has more legal moves."""
        return self.game.max_moves

    @property
    def observation_shape(self) -> tuple[int, ...]:
        """(rows, columns, planes)."""
        return self.observation_high.shape

    @property
    def observation_high(self) -> np.ndarray:
        """uint8[*observation_shape]: each cell's largest value; divide by it to scale inputs."""
        return self.game.observation_high

    @property
    def plane_names(self) -> tuple[str, ...]:
        """What each plane of the observation holds, such as "own cannon"."""
        return self.game.plane_names

    @property
    def can_mirror(self) -> bool:
        """Whether the rules are the same left for right, as the `mirror_` methods need."""
        return self.game.mirrored_actions is not None

    @compiled
    def reset(self, key: Array | None = None) -> State:
        """A new game. The key is consumed only to pick among several start positions."""
        return self.begin(self.starts.draw(key) if self.starts else self.game.start)

    @compiled
    def begin(self, setup: Any) -> State:
        """A new game from a setup that `game.parse_fen` has read."""
        position = self.game.begin(setup)
        outcome = self.game.judge(position, None)
        return State(
            position, self.game.player(position), self._rewards(outcome), *outcome, jnp.int32(0)
        )

    def step(self, state: State, action: ArrayLike) -> State:
        """Plays a move. An illegal action forfeits; a finished game stays put and pays zero."""
        return self._step(state, narrowed(action))

    @compiled
    def _step(self, state: State, action: Array) -> State:
        moves = self._moves(state)
        action = materialise(_as_int32(action))
        legal = materialise(moves.contains(action))
        position = select(legal, self.game.play(state.position, action), state.position)
        step_count = state.step_count + legal
        forfeit = Outcome.of(EndReason.ILLEGAL_ACTION, 1 - state.current_player)
        outcome = self.game.judge(position, legal).unless(~legal, forfeit)
        outcome = outcome.unless(state.done, Outcome(state.end_reason, state.winner))
        rewards = jnp.where(state.done, 0, self._rewards(outcome))
        if self.shaping:
            gain = jnp.where(legal, self.shaping(self.game, state.position, action), 0)
            rewards += jnp.where(jnp.arange(2) == state.current_player, gain, -gain)
        player = self.game.player(position)
        return self.truncate(State(position, player, rewards, *outcome, step_count))

    def truncate(self, state: State) -> State:
        """Stops a game that has reached `max_plies`, unless the rules have ended it."""
        if self.max_plies is None:
            return state
        capped = ~state.done & (state.step_count >= self.max_plies)
        reason = jnp.where(capped, np.int8(EndReason.MAX_PLIES), state.end_reason)
        return state._replace(end_reason=reason)

    @compiled
    def legal_mask(self, state: State) -> Array:
        """bool[num_actions], true where legal."""
        return self._moves(state).mask(self.num_actions)

    @compiled
    def legal_actions(self, state: State) -> Array:
        """int32[max_moves]: the legal actions in no set order, and -1 in the unused slots."""
        return self._moves(state).nth(jnp.arange(self.max_moves, dtype=np.int32))

    @compiled
    def count_moves(self, state: State) -> Array:
        """int32: how many actions are legal."""
        return self._moves(state).size()

    @compiled
    def sample_action(self, key: Array, state: State) -> Array:
        """int32: a uniformly random legal action, or -1 in a finished game. Consumes the key."""
        return self._moves(state).sample(key)

    @compiled
    def observe(self, state: State) -> Array:
        """uint8[*observation_shape], seen by the side to move."""
        return self.game.unpack_observation(self.observe_packed(state))

    @compiled
    def observe_packed(self, state: State) -> Array:
        """The observation in far fewer bytes, to store or send: see `unpack_observation`."""
        check_one_game(state)
        return self.game.packed_observation(state.position)

    def unpack_observation(self, packed: ArrayLike) -> Array:
        """uint8[..., *observation_shape]: what `observe` gives, from any batch of packed ones."""
        one, found = _packed_type(self), jax.typeof(packed)
        batch_axes = found.ndim - one.ndim
        if (found.dtype, found.shape[max(batch_axes, 0) :]) != (one.dtype, one.shape):
            raise ValueError(
                f"packed observations are {one.dtype}[..., {', '.join(map(str, one.shape))}], "
                f"not {found.dtype}{list(found.shape)}"
            )
        unpack = self._unpack_one
        for _ in range(batch_axes):
            unpack = jax.vmap(unpack)
        return unpack(jnp.asarray(packed))

    @compiled
    def _unpack_one(self, packed: Array) -> Array:
        return self.game.unpack_observation(packed)

    def mirror_observation(self, observation: ArrayLike) -> Array:
        """Observations `[..., rows, columns, planes]` of the same games played left for right."""
        self._mirror_images()
        return jnp.flip(observation, -2)

    def mirror_policy(self, policy: ArrayLike) -> Array:
        """Logits, probabilities or masks `[..., num_actions]`, to go with `mirror_observation`."""
        policy = jnp.asarray(policy)
        if policy.shape[-1:] != (self.num_actions,):
            raise ValueError(f"a policy has shape (..., {self.num_actions}), not {policy.shape}")
        return policy[..., self._mirror_images()]

    def mirror_action(self, action: ArrayLike) -> Array:
        """Actions of any shape, to go with `mirror_observation`. -1 stays -1."""
        return cast(Array, jnp.vectorize(self._mirror_one_action)(narrowed(action)))

    @compiled
    def _mirror_one_action(self, action: Array) -> Array:
        images = jnp.asarray(self._mirror_images()).at[action]
        return images.get(mode="fill", fill_value=NO_ACTION, wrap_negative_indices=False)

    def from_fen(self, text: str | Iterable[str]) -> State:
        """A game from a FEN, with no history. A suffix `moves h2e2 ...` is then played in it.

        A list of FENs gives a batch, and a bad one's error has its place in the list as `index`.

        Raises:
            FenError: if the text is malformed or the position impossible.
            MalformedMoveError, IllegalMoveError: for a bad move in the suffix.
        """
        if not isinstance(text, str):
            return cast(State, jax.device_put(fen_batches.states_of(self, text)))
        fen, moves = fen_batches.split_moves(text)
        state = self.begin(self.game.parse_fen(fen))
        if (count := int(self.count_moves(state))) > self.max_moves:
            raise FenError(f"no game reaches a position with {count} moves: {quote(fen)}")
        for ply, move in enumerate(moves, 1):
            try:
                state = self.step(state, self.parse_move(state, move))
            except ValueError as error:
                raise type(error)(f"move {ply} after the FEN: {error}") from None
        return state

    def to_fen(self, state: State) -> Any:
        """The position's FEN, or a batch's list of them, without the history of repetitions."""
        if np.ndim(state.end_reason):
            return fen_batches.fens_of(self, state)
        return self.game.format_fen(self.game.setup(on_host(state).position))

    def parse_move(self, state: State, text: str, style: str | None = None) -> int:
        """The legal action that the text spells, in the notation named or in any.

        Raises:
            MalformedMoveError: if it spells no move.
            IllegalMoveError: if the move cannot be played.
            AmbiguousMoveError: if it fits several legal moves.
        """
        host = on_host(state)
        check_choice("move style", style, (*self.game.read_styles, None))
        actions = self.game.parse_move(host.position, text, style)
        if host.done:
            raise IllegalMoveError(f"{quote(text)} comes after the end: {self.status(host)}")
        if len(actions) != 1:
            fitting = [self.format_move(host, action) for action in actions]
            reason = None if actions else self.game.explain_text(host.position, text, style)
            raise move_error(text, fitting, self.to_fen(host), reason)
        return actions[0]

    def explain(self, state: State, action: ArrayLike | str) -> str | None:
        """Why an action, or a move as text, is illegal, in a player's words. None if it is legal.

        Raises:
            MalformedMoveError: if a text spells no move.
        """
        host, move = on_host(state), np.asarray(action).tolist()
        if type(move) not in (int, str):
            raise TypeError(f"an action is one integer, or a move as text, not {action!r}")
        if host.done:
            return f"the game is over: {self.status(host)}"
        if isinstance(move, str):
            if self.game.parse_move(host.position, move, None):
                return None
            return self.game.explain_text(host.position, move, None) or _FORBIDDEN
        if not 0 <= move < self.num_actions:
            return f"it is out of range: actions run from 0 to {self.num_actions - 1}"
        if np.asarray(self.legal_mask(host))[move]:
            return None
        return self.game.explain_action(host.position, move) or _FORBIDDEN

    def format_move(self, state: State, action: ArrayLike, style: str | None = None) -> str:
        """Writes an action of the side to move, by default in the game's usual coordinates."""
        styles = self.game.move_styles
        check_choice("move style", style, (*styles, None))
        number = np.asarray(action).tolist()
        check_count("action", number, least=0, most=self.num_actions - 1)
        return self.game.format_move(on_host(state).position, number, style or styles[0])

    def to_text(self, state: State) -> str:
        """The board and a line on how the game stands, for printing."""
        host = on_host(state)
        return f"{self.game.draw(host.position)}\n{self.status(host)}"

    def status(self, state: State) -> str:
        """How the game stands, such as "Red to move" or "Black wins (checkmate)"."""
        state = on_host(state)
        names, reason = self.game.player_names, EndReason(int(state.end_reason))
        if not state.terminated:
            stopped = ", but the game was stopped at max_plies" if state.truncated else ""
            return f"{names[state.current_player]} to move{stopped}"
        result = "Draw" if state.winner == NO_WINNER else f"{names[state.winner]} wins"
        return f"{result} ({reason.label})"

    def _rewards(self, outcome: Outcome) -> Array:
        if not self.draw_reward:
            return outcome.rewards()
        is_draw = (outcome.reason != EndReason.ONGOING.value) & (outcome.winner == NO_WINNER)
        return jnp.where(is_draw, np.float32(self.draw_reward), outcome.rewards())

    def _mirror_images(self) -> np.ndarray:
        images = self.game.mirrored_actions
        if images is None:
            raise ValueError("this game played left for right is another game; see env.can_mirror")
        return images

    def _moves(self, state: State) -> MoveSet:
        check_one_game(state)
        return self.game.moves(state.position).only_if(materialise(~state.done))


@functools.lru_cache(maxsize=64)
def _packed_type(env: Env) -> Any:
    return jax.eval_shape(lambda: env.observe_packed(env.reset()))


def _as_int32(action: ArrayLike) -> Array:
    """In 64-bit mode, a wide action must not wrap round to a legal one."""
    action = jnp.asarray(action)
    if action.shape or not jnp.issubdtype(action.dtype, np.integer):
        raise TypeError(f"an action is one integer, not {action.dtype}{list(action.shape)}")
    narrow = action.astype(np.int32)
    return jnp.where(narrow.astype(action.dtype) == action, narrow, NO_ACTION)
