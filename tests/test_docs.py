"""Runs the examples of the README and of docs/, each page in an empty folder.

A block that starts with a comment naming a file is saved as that file. In a console block each `$ ` line is run, and
each line under it must be in its output. A python block is executed.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?:#|//) ([\w./-]+\.\w+)\n")


def folded(text):
    return " ".join(text.split())


def has_examples(page):
    return any(language in ("console", "python") for language, _ in BLOCK.findall(page.read_text(encoding="utf-8")))


def run_console(block):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for example in re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
        command, *lines = example.splitlines()
        done = subprocess.run(command, shell=True, env=environment, text=True, capture_output=True, timeout=300)
        output = done.stdout + done.stderr
        shown = [line for line in lines if line.strip() not in ("", "...")]
        if "needs a C++17 compiler, and none was found" in output:
            pytest.skip("needs a C++ compiler")
        assert "Traceback" not in output, output
        assert shown or done.returncode == 0, f"{command}\n{output}"
        for line in shown:
            assert folded(line) in folded(output), f"{command}\n{output}"


@pytest.mark.parametrize("page", [page for page in PAGES if has_examples(page)], ids=lambda page: page.name)
def test_examples_run_as_shown(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        if named := FILE_NAME.match(block):
            path = Path(named[1])
            path.parent.mkdir(parents=True, exist_ok=True)
            # Data files have no comments, so their name is not part of them.
            path.write_text(block[named.end() :] if path.suffix in (".txt", ".csv") else block, encoding="utf-8")
        elif language == "console":
            run_console(block)
        elif language == "python":
            exec(compile(block, page.name, "exec"), names)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", re.sub(r"`[^`]*`", "", prose))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
