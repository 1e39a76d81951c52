"""A run's folder: its `run.json`, its start positions, and its lock."""

import contextlib
import json
import logging
from collections.abc import Iterator
from typing import Any

import filelock
from etils import epath

from xq_jax.core.env import Env
from xq_jax.core.wrappers import StartPositions
from xq_jax.train import storage
from xq_jax.train.config import upgraded
from xq_jax.train.networks.own import OWN
from xq_jax.train.run import cluster
from xq_jax.train.run.resuming import changes
from xq_jax.utils.files import is_unfinished

WARM_START = "imitation"
"""The subfolder where a run that begins with records imitates them, as a run of its own."""
_CONFIG, _STARTS = "run.json", "starts.txt"
_LOG = logging.getLogger(__name__)


def holds_run(folder: epath.Path) -> bool:
    """Whether a path is a run's folder."""
    return bool(folder.is_dir() and (folder / _CONFIG).exists())


def stored_config(folder: epath.Path) -> dict[str, Any] | None:
    """A run's config, or None if the folder is missing or empty. Any other folder is refused."""
    path = folder / _CONFIG
    if not holds_run(folder):
        if folder.exists() and not (folder.is_dir() and all(map(is_unfinished, folder.iterdir()))):
            raise ValueError(f"{folder} holds something other than a training run")
        return None
    try:
        config = upgraded(json.loads(path.read_bytes()))
        return config | {"changes": list(config.get("changes", []))}
    except (ValueError, KeyError, TypeError) as error:
        fault = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"{path} cannot be read as a training run: {fault}") from None


def stored_game(location: storage.Location, game: str) -> tuple[dict[str, Any], list[str]]:
    """The rules and the start positions of any run of this game that a folder holds."""
    folder = storage.located(location)
    if (config := stored_config(folder)) is None or config["game"] != game:
        return {}, []
    has_list = config.get("starts") not in (None, OWN)
    return config["rules"], (folder / _STARTS).read_text().splitlines() if has_list else []


@contextlib.contextmanager
def claimed(folder: epath.Path, config: dict[str, Any]) -> Iterator[None]:
    """Makes the folder a run's and, unless it is in a bucket, keeps a second run out of it."""
    with contextlib.ExitStack() as held:
        cluster.agreed()  # every process has read the folder
        if cluster.is_first():
            if stored_config(folder) is None:
                storage.make_folder(folder)
                _write_config(folder, config)
            try:
                if not storage.is_remote(folder):
                    held.enter_context(filelock.FileLock(folder / ".lock", blocking=False))
            except filelock.Timeout:
                raise ValueError(f"another process is training in {folder}") from None
        cluster.agreed()
        yield


def store_config(folder: epath.Path, config: dict[str, Any], env: Env, iteration: int) -> None:
    """Notes the config that a run goes on with from an iteration, and how that has changed."""
    stored = stored_config(folder) or {}
    changed = changes(stored, config, iteration)
    for change in changed:
        _LOG.warning("from iteration %(iteration)s, %(name)s is %(to)s, not %(from)s", change)
    if isinstance(env.starts, StartPositions):
        storage.write(folder / _STARTS, f"{env.starts.fens}\n".encode())
    _write_config(folder, stored | config | {"changes": stored["changes"] + changed})


def _write_config(folder: epath.Path, config: dict[str, Any]) -> None:
    storage.write(folder / _CONFIG, f"{json.dumps(config, indent=2)}\n".encode())
