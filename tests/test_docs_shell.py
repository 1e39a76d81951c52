"""The commands in the `sh` blocks of the README and the manual run, on small budgets.

A page's commands run in order, in this process, in a folder of their own. Files that they read are
made first, and a training run that they only use is trained by the example that has it as `--out`.
"""

import ast
import contextlib
import dataclasses
import io
import itertools
import os
import re
import shlex
import shutil
import sys
import tomllib
from collections import Counter
from pathlib import Path

import jax
import pytest
from helpers import CHASE
from jax.experimental.compilation_cache import compilation_cache
from manual import PAGES, ROOT, blocks, pages_with

from xq_adapters import cli
from xq_adapters.uci import find_engine
from xq_jax.records import Record, write_games
from xq_jax.train.config import ALGORITHMS
from xq_viz.navigation import Fault
from xq_viz.viewer import Viewer

NOT_RUN = {
    r"^python3 -m venv |^pytest|^sphinx-build ": ".ci/run runs these",
    r"^pip install (-e )?\.": ".ci/run installs the project; here the extras must exist",
    r"^pip install (gym-xiangqi|adversarial-gym)==": "their pins need an older Python",
    r"^srun |--distributed|--coordinator": "these need a cluster; see test_clusters",
    r"gs://": "this needs a bucket",
}
"""What is left out, and why. The arguments of an `xq` command are checked all the same."""

SMALL_RUN = {"games": 12, "plies": 4, "updates": 2, "minibatch": 8, "simulations": 4, "window": 2}
SMALL_OPTIONS = {"iteration": 1, "simulations": 4}
SMALL_FLAGS = {
    "selfplay": "--games 8",
    "match": "--games 2 --rule max_plies=10",
    "rate": "--games 2",
    "bench": "--batch 8",
    "perft": "--depth 2",
}
A_GUI_SAYS = b"uci\nisready\nposition startpos\ngo nodes 100\n"
ENDINGS = "3k5/9/9/9/9/9/9/9/R8/4K4 w\n3ak4/9/9/9/9/9/9/9/N8/3K5 w\n"
MOST_WINDOW_SECONDS = 120


def commands(page):
    """Each command on a page as its words, whether the line says `xq` or `.venv/bin/xq`."""
    for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
        words = [word.removeprefix(".venv/bin/") for word in shlex.split(line, comments=True)]
        groups = itertools.groupby(words, lambda word: word == "&&")
        yield from (list(group) for is_joint, group in groups if not is_joint)


def is_run(words):
    return not any(re.search(pattern, " ".join(words)) for pattern in NOT_RUN)


def parsed(words):
    return cli._parser().parse_args(words[words.index("xq") + 1 :])


def test_every_command_is_run_or_left_out_for_a_reason():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for page in PAGES:
        for words in commands(page):
            assert words[0] == "xq" or not is_run(words), f"{page.name}: nothing runs {words}"
            if "xq" in words:
                parsed(words)
        for named in re.findall(r"\.\[([\w,-]+)\]", page.read_text()):
            assert set(named.split(",")) <= project["optional-dependencies"].keys(), page.name


def test_flags_in_running_text_exist(capsys):
    for page in PAGES:
        for command, rest in re.findall(r"`xq ([a-z]+)([^`]*)`", page.read_text()):
            with pytest.raises(SystemExit):
                cli._parser().parse_args([command, "--help"])
            offered = flags_in(capsys.readouterr().out)
            assert flags_in(rest) <= offered, f"{page.name}: xq {command}{rest}"


def flags_in(text):
    return set(re.findall(r"--[a-z-]+", text))


@pytest.mark.parametrize("page", pages_with("sh"), ids=lambda page: page.name)
def test_commands_run(page, shell, tmp_path):
    with contextlib.chdir(tmp_path):
        for words in filter(is_run, commands(page)):
            shell.run(words, page)


@pytest.fixture
def shell(shared_folder, monkeypatch, capsys):
    monkeypatch.setattr("xq_jax.matches.rating._MOST_PLIES", 10)
    monkeypatch.setattr(Viewer, "tick", closing_when_idle(Viewer.tick))
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setenv("PATH", f"{shared_folder}{os.pathsep}{os.environ['PATH']}")
    return Shell(shared_folder / "runs", monkeypatch, capsys)


@pytest.fixture(scope="module")
def shared_folder(tmp_path_factory):
    """Holds trained runs, compiled programs, and an `xq` for commands that start another."""
    folder = tmp_path_factory.mktemp("shell")
    cache = jax.config.jax_compilation_cache_dir or str(folder / "cache")
    (folder / "xq").write_text(
        f"#!/bin/sh\nexport PYTHONPATH={shlex.quote(os.pathsep.join(sys.path))}\n"
        f"export JAX_ENABLE_COMPILATION_CACHE=true JAX_COMPILATION_CACHE_DIR={shlex.quote(cache)}\n"
        f"exec {shlex.quote(sys.executable)} -c "
        "'from xq_adapters.cli import run_and_exit; run_and_exit()' \"$@\"\n"
    )
    (folder / "xq").chmod(0o755)
    before = configure(
        jax_enable_compilation_cache=True,
        jax_compilation_cache_dir=cache,
        jax_persistent_cache_min_compile_time_secs=0.02,
    )
    yield folder
    configure(**before)


def configure(**settings):
    before = {name: jax.config.values[name] for name in settings}
    for name, value in settings.items():
        jax.config.update(name, value)
    compilation_cache.reset_cache()
    return before


def closing_when_idle(tick):
    """Draws a frame, and presses Q once any opponent, overlay or analyst has answered."""

    def tick_and_close(viewer):
        tick(viewer)
        at = viewer.at
        answers = [job.result(MOST_WINDOW_SECONDS) for _, job in at._jobs.values()]
        assert not [answer for answer in answers if isinstance(answer, Fault)]
        if not (at.thinking or viewer.slide):
            tick(viewer)
            viewer._do(ord("q"))

    return tick_and_close


class Shell:
    def __init__(self, kept_runs, monkeypatch, capsys):
        self.kept_runs, self.monkeypatch, self.capsys = kept_runs, monkeypatch, capsys
        self.iterations = Counter()

    def run(self, words, page):
        arguments, text = parsed(words), " ".join(words)
        if "fairy-stockfish" in text and not find_engine("fairy-stockfish"):
            pytest.skip("this command, and those after it, need fairy-stockfish")
        make_inputs(arguments)
        for module in re.findall(r"(?:network|optimizer)[ =](\w+):", text):
            Path(f"{module}.py").write_text(definitions_on(page))
        for run in sorted(TRAINED_BY.keys() & set(re.findall(r"[\w./-]+", text))):
            if not (run == getattr(arguments, "out", None) or Path(run).exists()):
                self.fetch(run)

        small = self.scaled_down(words[1:], arguments)
        self.monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(A_GUI_SAYS)))
        status, (out, errors) = cli.main(small), self.capsys.readouterr()
        assert status == 0, f"{page.name}: {text}\n{errors}"
        for name in "save", "out", "output":
            assert Path(getattr(arguments, name, None) or ".").exists(), f"{text} wrote nothing"
        if words[1] == "uci":
            assert re.search(r"bestmove [a-i]\d", out)
        if words[1] == "train" and not (self.kept_runs / arguments.out).exists():
            shutil.copytree(arguments.out, self.kept_runs / arguments.out)

    def fetch(self, run):
        """Brings in a run that another page trains."""
        if (self.kept_runs / run).exists():
            shutil.copytree(self.kept_runs / run, run)
        else:
            self.run(*TRAINED_BY[run])

    def scaled_down(self, words, arguments):
        """Of two values for one flag, the later counts."""
        for name, small in SMALL_OPTIONS.items():
            words = [re.sub(rf",{name}=[1-9]\d*", f",{name}={small}", word) for word in words]
        if words[0] != "train":
            return words + SMALL_FLAGS.get(words[0], "").split()
        self.iterations[arguments.out] += 1
        known = {field.name for field in dataclasses.fields(ALGORITHMS[arguments.algorithm])}
        settings = [f"--set={name}={small}" for name, small in SMALL_RUN.items() if name in known]
        return [*words, *settings, f"--iterations={self.iterations[arguments.out]}"]


def trained_by():
    """For each run's folder, the first command that makes it, and that command's page."""
    found = {}
    for page in PAGES:
        for words in filter(is_run, commands(page)):
            if words[:2] == ["xq", "train"] and "--out" in words:
                found.setdefault(words[words.index("--out") + 1], (words, page))
    return found


TRAINED_BY = trained_by()


def make_inputs(arguments):
    """Writes each file, or folder, that a command reads and that no earlier one wrote."""
    named = vars(arguments)
    if named.get("starts") and not Path(named["starts"]).exists():
        Path(named["starts"]).write_text(ENDINGS)
    files = [*(named.get("records") or ()), *filter(None, [named.get("input")])]
    if isinstance(named.get("source"), list):
        files += [word for word in named["source"] if re.fullmatch(r"[\w-]+(\.pgn|/)", word)]
    for path in map(Path, files):
        if not path.exists():
            path = path if path.suffix else path / "games.pgn"
            path.parent.mkdir(parents=True, exist_ok=True)
            write_games(path, some_games())


def some_games():
    """Twenty games of over 40 plies, which end in a chase that goes on and on."""
    opening, cycle = CHASE.split()[:5], CHASE.split()[5:9]
    return [Record(moves=opening + (cycle * 20)[: 40 + n], result="0-1") for n in range(20)]


def definitions_on(page):
    """The imports, classes and functions of a page's Python examples, as a module."""
    kinds = ast.Import, ast.ImportFrom, ast.ClassDef, ast.FunctionDef
    statements = ast.parse("\n".join(blocks(page, "python"))).body
    return "\n".join(ast.unparse(each) for each in statements if isinstance(each, kinds))
