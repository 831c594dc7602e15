"""A failure of aiesim or its surroundings is one message and status 3, which CI cannot take for a verdict."""

import os
import resource
import subprocess
import sys

import pytest

AIESIM = [sys.executable, "-m", "aiesim"]


def finished(*arguments, **options):
    return subprocess.run([*AIESIM, *map(str, arguments)], stderr=subprocess.PIPE, text=True, **options)


@pytest.mark.parametrize("command", [["expand", "tiling_4d"], ["examples"], ["--version"]], ids=lambda words: words[0])
def test_a_closed_pipe(command):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        done = finished(*command, stdout=pipe)
    assert done.returncode == 3
    assert done.stderr == "aiesim failed: the program that reads its output has closed the pipe.\n"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_behind_stdout():
    with open("/dev/full", "wb") as full:
        done = finished("schema", stdout=full)
    assert (done.returncode, done.stderr) == (3, "aiesim failed: No space left on device.\n")


def test_an_output_that_does_not_fit_leaves_the_old_one(cli, tmp_path):
    path = tmp_path / "plain.yaml"
    cli("expand", "tiling_4d", "-o", path)
    before = path.read_text()
    limit = (len(before), len(before))
    done = finished(
        "expand", "fft128_4d", "-o", path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    )
    assert (done.returncode, done.stderr) == (3, f"aiesim failed: cannot write {path}: File too large.\n")
    assert [each.read_text() for each in tmp_path.iterdir()] == [before]


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (KeyError("lane"), "KeyError at test_failures.py"),
        (EOFError("Ran out of input"), "This is a fault in aiesim, not in your design."),
        (MemoryError(), "it ran out of memory."),
    ],
    ids=["bug", "end of file", "memory"],
)
def test_our_own_fault(error, words, cli, monkeypatch):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr("aiesim.api.run.run", fail)
    outcome = cli("run", "tiling_4d", "--json")
    assert (outcome.status, outcome.out) == (3, "")
    assert words in outcome.err and "Traceback" not in outcome.err
    monkeypatch.setenv("AIESIM_TRACEBACK", "1")
    assert "Traceback" in cli("run", "tiling_4d").err
