"""Reading games from files and folders."""

import itertools
import os
import re
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import chardet

from xq_jax.records.ambiguity import settled_games
from xq_jax.records.formats import binary_format_of, chess_pgn, format_of
from xq_jax.records.parsed import Layout, ParsedGame
from xq_jax.records.record import Record, RecordError
from xq_jax.records.replay import replay
from xq_jax.records.rules import RULES
from xq_jax.utils.checks import check_choice, check_encoding
from xq_jax.xiangqi.notation import READ_STYLES

LAYOUTS = tuple(layout.name.lower() for layout in Layout)
MAX_FILE_BYTES = 2**30
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "gb18030", "big5", "cp1252")


class GameReader(Iterator[Record]):
    """The games of `read_games`.

    Attributes:
        skipped: the error of each game, or whole file, that has been skipped so far.
    """

    def __init__(self, path: Path, games: Iterator[ParsedGame], skip_bad: bool) -> None:
        self.skipped: list[RecordError] = []
        self._games = replay(games)
        self._records = self._read(path, skip_bad)

    def __next__(self) -> Record:
        return next(self._records)

    def with_errors(self) -> Iterator[Record | RecordError]:
        """The games still unread, with each bad one's error in its place."""
        return (game.error or game.record() for game in self._games)

    def _read(self, path: Path, skip_bad: bool) -> Iterator[Record]:
        found = False
        for game in self._games:
            if game.error and skip_bad:
                self.skipped.append(game.error)
            elif game.error:
                game.error.add_note("read_games(..., skip_bad=True) passes over bad games")
                raise game.error
            else:
                found = True
                yield game.record()
        if self.skipped:
            summary = f"skipped {len(self.skipped):,}, the first being {self.skipped[0]}"
            if not found:
                raise RecordError(f"no game could be read; {summary}", str(path))
            warnings.warn(f"bad games: {summary}", stacklevel=3)


def read_games(
    path: str | os.PathLike[str],
    *,
    game: str = "xiangqi",
    notation: str | None = None,
    layout: str | None = None,
    encoding: str | None = None,
    skip_bad: bool = False,
) -> GameReader:
    """The games of a file, or of every file in a folder and below it, one at a time.

    Args:
        game: "xiangqi", in any format, or "chess", in PGN.
        notation: names the moves' notation, where a file could be read in two.
        layout: "line", "paragraph" or "file": what one game fills, in a bare list of moves.
        encoding: such as "gb18030" or "big5", where a name or two are too little to tell it by.
        skip_bad: passes over bad games. They are listed in `.skipped`, and counted in a warning.

    Raises:
        RecordError: on reaching a bad game, or a file that holds none.
        FileNotFoundError: if there is no such file.
    """
    path = Path(path)
    check_choice("notation", notation, (*READ_STYLES, None))
    check_choice("layout", layout, (*LAYOUTS, None))
    check_choice("game", game, list(RULES))
    if encoding is not None:
        check_encoding(encoding)
    if game == "chess" and (notation or layout):
        raise ValueError("chess files are PGN, and take no notation or layout")

    def games_in(file: Path) -> Iterator[ParsedGame]:
        content = _content_of(file)
        if game == "chess":
            return chess_pgn.parse(_decoded(content, encoding))
        if binary := binary_format_of(content):
            return binary.parse(content, encoding)
        text, named_layout = _decoded(content, encoding), Layout[layout.upper()] if layout else None
        return settled_games(text, format_of(text), notation, named_layout)

    games = (_located(file, games_in) for file in _files(path))
    return GameReader(path, itertools.chain.from_iterable(games), skip_bad)


def _files(path: Path) -> list[Path | OSError]:
    """Every file in and below a folder, links followed once, and each subfolder's error."""
    if not path.is_dir():
        path.stat()
        return [path]
    files: list[Path] = []
    errors: list[OSError] = []
    visited = set()
    for folder, folders, names in path.walk(on_error=errors.append, follow_symlinks=True):
        if folder.resolve() in visited:
            folders.clear()
            continue
        visited.add(folder.resolve())
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        files += (folder / name for name in names if not name.startswith("."))
    if not files and not errors:
        raise RecordError("the folder holds no files", str(path))
    return [*errors, *sorted(files)]


def _located(
    file: Path | OSError, games_in: Callable[[Path], Iterator[ParsedGame]]
) -> Iterator[ParsedGame]:
    """A whole file's fault comes as a game too, so that the games before it are read first."""
    if isinstance(file, OSError):
        yield ParsedGame(fault=file.strerror, source=file.filename)
        return
    number = 0
    try:
        for number, game in enumerate(games_in(file), 1):
            game.source, game.number = str(file), number
            yield game
    except (ValueError, OSError) as error:
        yield ParsedGame(fault=str(error), source=str(file))
        return
    if not number:
        yield ParsedGame(fault="it holds no game", source=str(file))


def text_of(file: Path, encoding: str | None = None) -> str:
    """A game file's text, with `\\n` for every line break."""
    return _decoded(_content_of(file), encoding)


def _content_of(file: Path) -> bytes:
    if file.stat().st_size > MAX_FILE_BYTES:
        raise RecordError(f"a file has at most {MAX_FILE_BYTES:,} bytes; split it")
    return file.read_bytes()


def _decoded(content: bytes, encoding: str | None) -> str:
    # Among thousands of ASCII moves, two Chinese names would go unheard.
    telling = b"\n".join(line for line in content.splitlines() if not line.isascii())
    found = (
        encoding
        or chardet.detect(telling, include_encodings=_ENCODINGS, prefer_superset=True)["encoding"]
    )
    is_garbled = not encoding and found == "Windows-1252" and re.search(rb"[\x80-\xff]{4}", telling)
    try:
        text = content.decode(found or "utf-8")
    except UnicodeError as error:
        raise RecordError(f"it is not text in {found or 'a known encoding'}: {error}") from None
    if is_garbled or "\0" in text:
        raise RecordError(
            "it is not text, or a character is damaged: mend it, or name its encoding"
        )
    # Files that were joined end to end keep their byte order marks.
    return re.sub("\r\n?", "\n", text.replace("\ufeff", "").replace("\x1a", ""))
