"""Run each page of the manual in an empty folder, top to bottom, as a reader would.

A `python` block is executed, the `$` lines of a `console` block are run, and a block with a
`title` is saved under that name. Other blocks are only shown.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r'^```(\w*)(?: title="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)


def as_program(page):
    """One program for the page, so that its Python blocks share their names."""
    steps = []
    for language, title, text in BLOCK.findall(page.read_text("utf-8")):
        if title:
            steps.append(f"_Path({title!r}).parent.mkdir(parents=True, exist_ok=True)")
            steps.append(f"_Path({title!r}).write_text({text!r}, 'utf-8')")
        elif language == "python":
            steps.append(text)
        elif language == "console":
            lines = re.findall(r"^\$ (.*)", text.replace("\\\n", ""), re.MULTILINE)
            steps += [f"_run({line!r}, shell=True, check=True)" for line in lines]
    imports = ["from pathlib import Path as _Path", "from subprocess import run as _run"]
    return "\n".join([*imports, *steps]) if steps else None


def name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", list(filter(as_program, PAGES)), ids=name)
def test_the_examples_run(page, tmp_path):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    result = subprocess.run(
        [sys.executable, "-c", as_program(page)],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr[-3000:]


def test_every_link_leads_to_a_file():
    broken = [
        (name(page), target)
        for page in [*PAGES, *(ROOT / "leaderboards").glob("*.md")]
        for target in re.findall(
            r"\]\((?!https?:|#)([^)#]+)", BLOCK.sub("", page.read_text("utf-8"))
        )
        if not (page.parent / target).exists()
    ]
    assert not broken
