"""The manual's examples run, and print what it says they print."""

import inspect
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
import types
from pathlib import Path

import pytest

import dtree_fp as dt

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```\n(?:\s*^```text\n(.*?)^```$)?", re.MULTILINE | re.DOTALL)


def check_session(session):
    """Each ``$`` line is followed by its standard output, in which a line of ``...`` stands for any lines."""
    for command, expected in re.findall(r"^\$ dtree-fp (.*)\n((?:(?!\$ ).*\n)*)", session, re.MULTILINE):
        start = [sys.executable, "-c", "from dtree_fp.cli import main; main(prog_name='dtree-fp')"]
        done = subprocess.run([*start, *shlex.split(command)], capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        pattern = "".join(
            "(.*\n)*" if line == "..." else re.escape(f"{line}\n") for line in expected.splitlines()
        )
        assert re.fullmatch(pattern, done.stdout), f"dtree-fp {command} printed:\n{done.stdout}"


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda page: page.name
)
def test_examples(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "docs" / "examples", tmp_path / "docs" / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setitem(sys.modules, "manual", module := types.ModuleType("manual"))
    for language, source, expected in BLOCK.findall(page.read_text("utf-8")):
        if language == "console":
            check_session(source)
            continue
        exec(compile(source, page.name, "exec"), vars(module))
        printed = capsys.readouterr().out
        assert not expected or printed.rstrip() == expected.rstrip()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text("utf-8"), flags=re.DOTALL)
    assert [
        link for link in re.findall(r"]\((?!http|#)([^)#]+)", prose) if not (page.parent / link).exists()
    ] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT).as_posix()})" not in readme] == []


def test_every_public_name_is_documented_and_in_the_reference():
    reference = (ROOT / "docs" / "reference.md").read_text("utf-8")
    assert [name for name in dt.__all__ if not re.search(rf"`{name}[`(]", reference)] == []
    # A dataclass without a docstring is given its signature for one.
    docstrings = {name: inspect.getdoc(getattr(dt, name)) or "" for name in dt.__all__}
    assert [name for name, text in docstrings.items() if not text or re.match(r"\w+\(", text)] == []


def test_the_extra_all_holds_every_other():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert extras["all"] == [f"dtree-fp[{','.join(sorted(set(extras) - {'all'}))}]"]
