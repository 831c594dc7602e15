import sys
from dataclasses import dataclass

import pytest
from hypothesis import settings

from aiesim.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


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
