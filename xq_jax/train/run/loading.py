"""Weights from a run's folder or from a file."""

import copy
import os
from pathlib import Path

from etils import epath

from xq_jax.players import BASELINE
from xq_jax.train import storage
from xq_jax.train.run.checkpoints import Checkpoints
from xq_jax.train.run.folder import WARM_START, holds_run, stored_config
from xq_jax.train.run.snapshots import Snapshots
from xq_jax.train.weights import Weights
from xq_jax.utils.checks import check_count

BASELINE_FILE = Path(__file__).parent.parent / "baseline.safetensors"


def is_baseline(source: storage.Location) -> bool:
    """Whether a name stands for the package's own network, and not for a user's run."""
    return source == BASELINE and not holds_run(storage.located(source))


def load_weights(source: storage.Location, iteration: int | None = None) -> Weights:
    """A weights file, or a run's latest checkpoint, or its snapshot of an iteration.

    `RUN,iteration=N` names a snapshot too. "baseline" is the package's own Xiangqi network, unless
    the current folder holds a run of that name.
    """
    if is_baseline(source):
        return copy.replace(load_weights(BASELINE_FILE, iteration), source=BASELINE)
    path = storage.located(source)
    run, comma, number = os.fspath(source).rpartition(",iteration=")
    if comma and iteration is None and not path.exists():
        return load_weights(run, int(number) if number.isdecimal() else number)  # type: ignore[arg-type]
    if iteration is not None:
        check_count("iteration", iteration, least=0)
    if path.is_dir():
        return _of_run(path, iteration)
    if not path.exists():
        raise ValueError(f"there is no training run or weights file at {source}")
    weights = Weights.read(source)
    if iteration not in (None, weights.iteration):
        raise ValueError(f"{source} holds only iteration {weights.iteration}, not {iteration}")
    return weights


def _of_run(folder: epath.Path, iteration: int | None) -> Weights:
    if (config := stored_config(folder)) is None:
        raise ValueError(f"there is no training run in {folder}")
    checkpoints = Checkpoints(folder, config)
    if iteration is None:
        if latest := checkpoints.latest_params():
            return Weights(str(folder), config, *latest)
        if (folder / WARM_START).is_dir():
            return _of_run(folder / WARM_START, None)
        raise ValueError(f"{folder} has no checkpoint yet")
    snapshots = Snapshots(folder, config).paths()
    if iteration in snapshots:
        return Weights.read(snapshots[iteration])
    saved = {int(path.name): path for path in checkpoints.newest_first()}
    if iteration in saved:
        return Weights(str(folder), config, iteration, checkpoints.params(saved[iteration]))
    kept = ", ".join(map(str, sorted(snapshots | saved))) or "none"
    raise ValueError(f"{folder} has not kept iteration {iteration}; it has {kept}")
