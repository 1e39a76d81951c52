"""A run's rows of metrics, and its progress bar."""

from etils import epath
from tqdm import tqdm

from xq_jax.train.run import cluster
from xq_jax.train.run.metrics import MetricsLogger, Row, stored_rows

_BAR = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
_SHOWN = {
    "steps": "{:,} steps",
    "value_loss": "value loss {:.3f}",
    "held_out_accuracy": "{:.1%} of held-out moves",
    "rating": "rating {:.0f}",
}


class Reporter:
    """Shows and logs each iteration. In a cluster only the first process does either.

    Attributes:
        latest: the last value of each metric.
    """

    def __init__(self, folder: epath.Path, iteration: int, title: str | None) -> None:
        rows = [row for row in stored_rows(folder) if row["iteration"] <= iteration]
        self.latest = {name: value for row in rows for name, value in row.items()}
        cluster.agreed()  # every process has read the rows
        self._logger = MetricsLogger(folder, iteration, rows) if cluster.is_first() else None
        is_shown = title and cluster.is_first()
        self._bar = tqdm(
            desc=title, total=1, bar_format=_BAR, disable=not is_shown, mininterval=1, smoothing=0
        )

    def report(self, row: Row, share: float) -> None:
        """Notes an iteration, some share of the way."""
        self.latest |= row
        if self._logger:
            self._logger.add(row)
        shown = (form.format(self.latest[k]) for k, form in _SHOWN.items() if k in self.latest)
        self._bar.set_postfix_str(", ".join(shown), refresh=False)
        self._bar.update(min(share, 1) - self._bar.n)

    def publish(self) -> None:
        """Brings the picture, and any files in a bucket, up to date."""
        if self._logger:
            self._logger.publish()

    def close(self) -> None:
        """Closes the bar and the logger."""
        self._bar.close()
        if self._logger:
            self._logger.close()
