"""The Python examples in the README and the manual run. `test_docs_shell` has the commands."""

import doctest
import importlib.util

import pytest
from manual import PAGES, blocks, languages, pages_with

NO_EXAMPLE = {"text", "json"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_block_is_in_a_language_that_is_run_or_is_only_output(page):
    assert languages(page) <= {"python", "pycon", "sh", *NO_EXAMPLE}


@pytest.mark.parametrize("page", pages_with("python"), ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    """A page's blocks are one program, in an empty folder."""
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    exec("\n".join(code for code in blocks(page, "python") if not needs_torch(code)), {})


@pytest.mark.skipif(not importlib.util.find_spec("sb3_contrib"), reason="needs .[dev-torch]")
def test_examples_of_stable_baselines_run_on_a_small_budget(monkeypatch):
    from sb3_contrib import MaskablePPO

    learn = MaskablePPO.learn

    def learn_briefly(model, total_timesteps):
        model.n_epochs, model.batch_size = 1, 1024
        return learn(model, 1)

    monkeypatch.setattr(MaskablePPO, "learn", learn_briefly)
    examples = [code for page in PAGES for code in blocks(page, "python") if needs_torch(code)]
    assert examples
    for code in examples:
        exec(code, {})


@pytest.mark.parametrize("page", pages_with("pycon"), ids=lambda page: page.name)
def test_transcripts_are_true(page):
    failed, attempted = doctest.testfile(str(page), module_relative=False)
    assert attempted > failed == 0


def needs_torch(code):
    return "sb3_contrib" in code
