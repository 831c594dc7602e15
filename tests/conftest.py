import os
import sys
from dataclasses import dataclass

import pytest
from hypothesis import settings

from aiesim.cli.main import main
from aiesim.errors import InputError
from aiesim.frontends.adf.capture import recorder
from aiesim.frontends.adf.capture.toolchain import find_compiler

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """A test over files that are not part of the project has no cases without them, and so nothing is skipped."""

    def has_cases(item):
        return not any("empty parameter set" in mark.kwargs.get("reason", "") for mark in item.iter_markers("skip"))

    items[:] = filter(has_cases, items)


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") == "true" and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nCI must run every test, but some were skipped.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session", autouse=True)
def skip_without_a_compiler():
    """Without a C++ compiler, a test is skipped when it comes to need one."""
    try:
        find_compiler()
    except InputError:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(recorder, "Build", lambda *_: pytest.skip("needs a C++ compiler"))
            yield
    else:
        yield


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs `aiesim ARGUMENTS` in this process."""

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["aiesim", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return call
