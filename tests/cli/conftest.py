"""Run the command in this process, in an empty folder."""

import json
from dataclasses import dataclass

import pytest

from gibbs_cli.main import main


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def facts(self):
        """The one JSON object of a run that went well."""
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def gibbs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capsys.readouterr())

    return run
