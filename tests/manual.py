"""The pages that users read, and the blocks of code on them."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
_BLOCK = re.compile(r"^( *)```(.*)\n((?s:.*?))^\1```$", re.MULTILINE)


def languages(page):
    return {language for _, language, _ in _BLOCK.findall(page.read_text())}


def blocks(page, language):
    return [
        re.sub(f"(?m)^{indent}", "", code)
        for indent, marked, code in _BLOCK.findall(page.read_text())
        if marked == language
    ]


def pages_with(language):
    return [page for page in PAGES if language in languages(page)]
