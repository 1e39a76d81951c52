"""The manual as a site. From the project's root: `sphinx-build -W -c docs . site`.

The root is the source folder, so that one relative link serves both the site and the repository.
"""

import enum
import logging
import re
import shutil
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

project = html_title = "xq_jax"
root_doc = "README"
include_patterns = [
    "README.md",
    "CHANGELOG.md",
    "docs",
    "docs/**",
    "tests",
    "tests/data",
    "tests/data/README.md",
]
exclude_patterns = [".*", "runs", "site"]
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

html_theme = "furo"
html_show_copyright = html_copy_source = False
myst_heading_anchors = 4
smartquotes = False

default_role = "py:obj"
autodoc_default_options = {"members": True, "member-order": "bysource"}
autodoc_mock_imports = ["pettingzoo", "pgx", "stable_baselines3"]
# These keep a line that describes several names, such as "low, high: ...", in one piece.
napoleon_custom_sections = [("Attributes", "params_style")]
napoleon_use_param = False
python_maximum_signature_line_length = 100
python_use_unqualified_type_names = True
toc_object_entries_show_parents = "hide"

logging.getLogger("jax").setLevel(logging.WARNING)

_LINK = re.compile(r"\[([^\]]+)\]\(([^)#]+)\)")
_ARRAY_LIKE = re.compile(r"[~\w.]*Array(?: \| [~\w.]+){6} \| complex")


def setup(app: Sphinx) -> None:
    """Sphinx calls this."""
    app.connect("source-read", _unlink_folders)
    app.connect("source-read", _add_contents)
    app.connect("autodoc-process-docstring", _escape_for_rst, priority=400)
    app.connect("autodoc-skip-member", _is_skipped)
    app.connect("autodoc-process-signature", _tidy_signature)
    app.connect("build-finished", _make_front_page)


def _unlink_folders(app: Sphinx, name: str, source: list[str]) -> None:
    """A site has no page for a folder, so a link to one becomes its text."""
    here = (app.srcdir / name).parent
    source[0] = _LINK.sub(lambda link: link[1 if (here / link[2]).is_dir() else 0], source[0])


def _add_contents(app: Sphinx, name: str, source: list[str]) -> None:
    """The sidebar lists the pages in the order of the README's tables, and then any others."""
    if name != root_doc:
        return
    rows = "\n".join(line for line in source[0].splitlines() if line.startswith("|"))
    listed = [target.removesuffix(".md") for _, target in _LINK.findall(rows)]
    pages = {page for page in app.env.found_docs if not page.startswith("docs/reference/")}
    others = sorted(pages, key=lambda page: (not page.startswith("docs/"), page))
    ordered = [page for page in dict.fromkeys(listed + others) if page in pages - {root_doc}]
    source[0] += "\n".join(["\n```{toctree}", ":hidden:", *ordered, "```\n"])


def _escape_for_rst(
    app: Sphinx, kind: str, name: str, member: object, options: object, lines: list[str]
) -> None:
    """Docstrings write `Ply`s and uint8[*shape], which reStructuredText would misread."""
    if lines and kind in ("attribute", "data", "property"):
        lines[0] = lines[0].replace(": ", " – ")  # or the words before it are taken for a type
    parts = re.split(r"(`[^`]+`)", "\n".join(lines))
    parts[::2] = [re.sub(r"(?<![ *])\*|(?<=, )\*", r"\\*", text) for text in parts[::2]]
    parts[2::2] = [re.sub(r"^(?=\w)", r"\\ ", text) for text in parts[2::2]]
    lines[:] = "".join(parts).split("\n")


def _is_skipped(app: Sphinx, kind: str, name: str, member: object, *_: object) -> bool | None:
    """An enum's values are listed. A named tuple's fields are described in its own docstring."""
    if isinstance(member, enum.Enum):
        return False
    return str(member.__doc__).startswith("Alias for field number") or None


def _tidy_signature(*event: Any) -> tuple[str, str | None] | None:
    """`ArrayLike` would be spelled out as eight types, and a default in <> cannot be parsed."""
    *_, signature, returns = event
    if not signature:
        return None
    return re.sub(r"<[^,]+>", "...", _ARRAY_LIKE.sub("ArrayLike", signature)), returns


def _make_front_page(app: Sphinx, error: Exception | None) -> None:
    front = Path(app.outdir, f"{root_doc}.html")
    if front.exists() and not error:
        shutil.copy(front, front.with_name("index.html"))
