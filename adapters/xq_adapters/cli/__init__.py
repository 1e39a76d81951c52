"""The `xq` command. Each subcommand is a module with `add_arguments` and `run`."""

import _thread
import argparse
import importlib
import io
import os
import signal
import sys
import threading
from collections.abc import Sequence
from typing import NoReturn

_COMMANDS = "selfplay train export match rate analyse view play uci bench perft convert"
_BAD_INPUT, _BY_SIGNAL, _READER_GONE = 2, 128, 141


class Terminated(KeyboardInterrupt):
    """SIGTERM, which a command treats as it does Ctrl-C."""


def run_and_exit() -> NoReturn:
    """The program's entry point."""
    for name in "stdout", "stderr":
        if getattr(sys, name) is None:  # closed by the shell, so the next file opened would get it
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
    signal.signal(signal.SIGTERM, _terminate)
    status = main()
    try:
        sys.stdout.flush()
    except OSError:
        sys.stdout = io.StringIO()  # or Python would try to flush it again on exit
    if status > _BY_SIGNAL:
        os._exit(status)  # XLA may still be compiling on a thread, which crashes an orderly exit
    sys.exit(status)


def main(argv: Sequence[str] | None = None) -> int:
    """Runs a subcommand, and returns the exit status."""
    sys.unraisablehook = _interrupt_again
    try:
        _run(_parser().parse_args(argv))
        sys.stdout.flush()
    except BrokenPipeError:
        return _READER_GONE
    except (ValueError, OSError, ModuleNotFoundError) as error:
        print(f"xq: error: {error}", file=sys.stderr)
        return _BAD_INPUT
    except KeyboardInterrupt as stop:
        print("xq: interrupted", file=sys.stderr)
        return _BY_SIGNAL + _signal_of(type(stop))
    return 0


def _run(arguments: argparse.Namespace) -> None:
    from tqdm import tqdm

    import xq_jax as xq
    from xq_adapters.cli.cache import compilation_cache

    xq.tune_cpu()
    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which an interrupted command leaks
    with compilation_cache():
        arguments.run(arguments)


def _terminate(*_: object) -> NoReturn:
    raise Terminated


def _signal_of(stop: type[KeyboardInterrupt]) -> signal.Signals:
    return signal.SIGTERM if stop is Terminated else signal.SIGINT


def _interrupt_again(unraisable: sys.UnraisableHookArgs) -> None:
    """Python drops a Ctrl-C that lands in JAX's garbage-collection callback, as many do."""
    if issubclass(unraisable.exc_type, KeyboardInterrupt):
        threading.Timer(0.01, _thread.interrupt_main, [_signal_of(unraisable.exc_type)]).start()
    else:
        sys.__unraisablehook__(unraisable)


def _parser() -> argparse.ArgumentParser:
    # Imported here, so that Ctrl-C while JAX loads is handled too.
    from xq_adapters.cli.arguments import Parser
    from xq_jax import __version__

    parser = Parser(prog="xq", description="A batched Xiangqi simulator in JAX.")
    parser.add_argument("--version", action="version", version=f"xq {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in _COMMANDS.split():
        module = importlib.import_module(f"{__name__}.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser
