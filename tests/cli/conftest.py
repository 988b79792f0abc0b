import pytest

from facepyramid.cli import main


@pytest.fixture
def run(capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main(list(map(str, arguments)))
        output, errors = capfd.readouterr()
        return status, output.splitlines(), errors.splitlines()

    return run
