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

import aiesim
from aiesim.compile.pipeline import compile_scenario
from docs.tables import with_tables
from tests.oracles.cycles.model import CycleModel

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?:#|//) ([\w./-]+\.\w+)\n")


def folded(text):
    return " ".join(text.split())


def path_of(page):
    return page.relative_to(ROOT).as_posix()


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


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


@pytest.mark.parametrize("page", [page for page in PAGES if has_examples(page)], ids=path_of)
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


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=path_of)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", re.sub(r"`[^`]*`", "", prose(page))):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [path_of(page) for page in PAGES[1:] if f"({path_of(page)})" not in readme] == []


def test_the_code_names_only_pages_that_exist():
    files = [file for kind in ("py", "toml", "html") for file in (ROOT / "aiesim").rglob(f"*.{kind}")]
    named = {name for file in files for name in re.findall(r"docs/[\w/-]+\.md", file.read_text(encoding="utf-8"))}
    assert named and named <= set(map(path_of, PAGES))


@pytest.mark.parametrize("name", ["scenario.md", "tiling.md"])
def test_the_tables_of_keys_are_those_of_the_schema(name):
    text = (ROOT / "docs" / name).read_text(encoding="utf-8")
    assert "<!-- keys:" in text
    assert text == with_tables(text), "Run python docs/tables.py."


def test_the_timing_diagram_is_right_to_the_cycle(tmp_path):
    blocks = [block for _, block in BLOCK.findall((ROOT / "docs/timing.md").read_text(encoding="utf-8"))]
    (tmp_path / "handover.yaml").write_text(blocks[0], encoding="utf-8")
    scenario, rows = aiesim.load(tmp_path / "handover.yaml"), dict(map(str.split, blocks[1].splitlines()[2:]))
    compiled, width = compile_scenario(scenario), len(rows["din"])
    model = CycleModel(compiled.machine, compiled.conditions).run(cycles=2 * width)
    holds = {track.name: track.intervals for track in aiesim.run(scenario, trace=True, nominal=True).timeline.tracks}
    assert set(rows) == set(model.actors)
    for name, actor in model.actors.items():
        marks = {cycle: "-" for span in actor.spans for cycle in range(span.start, span.end)}
        marks |= {cycle: chr(ord("A") + word // 8) for word, cycle in enumerate(actor.cycles)}
        assert rows[name] == "".join(marks.get(cycle, ".") for cycle in range(width))
    for name, state in (("mem.in[0]", "writing"), ("mem.out[0]", "reading")):
        traced = sorted(each[:2] for copy in (0, 1) for each in holds[f"mem copy {copy}"] if each.state == state)
        assert traced[:3] == [span[:2] for span in model.actors[name].spans[:3]]
