"""The command as a process of its own: versions, pipes, terminals and interrupts."""

import json
import os
import pty
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import aiesim
from aiesim.cli.main import COMMANDS

ROOT = Path(__file__).parents[2]
AIESIM = [sys.executable, "-m", "aiesim"]


def on_terminal(*arguments, until=None, **environment):
    """What a terminal shows, and the exit status. With `until`, Ctrl-C comes once that text has appeared."""
    ours, theirs = pty.openpty()
    inherited = {name: value for name, value in os.environ.items() if name not in ("NO_COLOR", "COLUMNS")}
    child = subprocess.Popen(
        [*AIESIM, *map(str, arguments)],
        stdout=theirs,
        stderr=theirs,
        env=inherited | {"TERM": "xterm"} | environment,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal:
        try:
            while chunk := terminal.read(4096):
                shown += chunk
                if until and until.encode() in shown:
                    child.send_signal(signal.SIGINT)
                    until = None
        except OSError:  # how Linux says that the other end has closed
            pass
    return shown.decode(), child.wait()


def test_version(cli):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert cli("--version").out == f"aiesim {version}\n"


@pytest.mark.parametrize("name", [name.rstrip("_") for name in COMMANDS])
def test_each_command_has_help_and_a_speed_case(cli, name):
    outcome = cli(name, "--help")
    assert outcome.status == 0 and outcome.out.startswith(f"Usage: aiesim {name}")
    assert f'"{name}' in (ROOT / "benchmarks" / "commands.py").read_text()


def test_each_public_name_loads_and_is_in_the_manual():
    manual = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").rglob("*.md"))
    for name in aiesim.__all__:
        assert getattr(aiesim, name).__name__ == name and name in manual
    assert dir(aiesim) == sorted(aiesim.__all__)
    with pytest.raises(AttributeError, match="no attribute 'simulate'"):
        aiesim.simulate  # noqa: B018


def test_shell_completion(cli, monkeypatch):
    monkeypatch.setenv("_AIESIM_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", "aiesim ru")
    monkeypatch.setenv("COMP_CWORD", "1")
    assert cli().out.split() == ["run"]


def test_json_is_all_that_stdout_holds_even_when_the_engine_compiles(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    done = subprocess.run([*AIESIM, "run", "tiling_4d", "--json"], capture_output=True, text=True, env=environment)
    assert json.loads(done.stdout)["verdict"] == "pass"
    assert done.stderr.startswith("Compiling the simulator")


def test_colour_only_on_a_terminal_that_wants_it(cli):
    assert "32mPASS" in on_terminal("run", "tiling_4d")[0]
    assert "32m" not in on_terminal("run", "tiling_4d", NO_COLOR="1")[0]
    assert "\x1b" not in cli("run", "tiling_4d").out


def test_a_letter_that_the_console_lacks_does_not_cost_the_verdict(tmp_path):
    command = [*AIESIM, "run", "tiling_4d", "--vcd", tmp_path / "θ.vcd"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert (done.returncode, done.stderr) == (0, "") and "\\u03b8.vcd" in done.stdout


def test_a_long_run_shows_progress_and_ctrl_c_leaves_no_file(tmp_path):
    shown, status = on_terminal("run", "tiling_4d", "--iterations", 10**8, "--out", tmp_path, until="%")
    assert status == 130 and "Traceback" not in shown
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("iterations", [0, -3, 2**41])
def test_iterations_out_of_range(cli, iterations):
    outcome = cli("run", "tiling_4d", "--iterations", iterations)
    assert (outcome.status, outcome.out) == (2, "")
    assert f"{iterations} is not a number of iterations." in outcome.err
