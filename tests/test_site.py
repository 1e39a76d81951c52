"""The site's configuration, on a tiny manual. `.ci/run` builds the real one."""

import subprocess
import sys

from manual import ROOT

README = (
    "# Front\n\nWelcome to the [manual](docs).\n\n| Page |\n|---|\n| [Rules](docs/rules.md) |\n"
)
BROKEN = {
    "no-page": "[a](no-page.md)",
    "no-anchor-there": "[a](../README.md#no-anchor-there)",
    "no-anchor-here": "[a](#no-anchor-here)",
    "no-notebook": "[a](no-notebook.ipynb)",
    "no-image": "![a](no-image.png)",
}


def build(folder, text):
    (folder / "docs").mkdir()
    (folder / "README.md").write_text(README)
    (folder / "docs/rules.md").write_text(f"# Rules\n\n## The `xq` command\n\n{text}\n")
    command = [sys.executable, "-m", "sphinx", "-W", "-c", ROOT / "docs", ".", "site"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)


def test_the_readme_is_the_front_page(tmp_path):
    built = build(tmp_path, "[Here](#the-xq-command), and [back](../README.md#front).")
    assert built.returncode == 0, built.stderr
    front = (tmp_path / "site/index.html").read_text()
    assert "Welcome to the manual." in front
    assert 'href="docs/rules.html"' in front


def test_broken_links_fail_the_build(tmp_path):
    built = build(tmp_path, "\n\n".join(BROKEN.values()))
    assert built.returncode == 1
    warnings = "\n".join(line for line in built.stderr.splitlines() if "WARNING" in line)
    assert [name for name in BROKEN if name not in warnings] == []
