import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from recordsmith.cli.main import main


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs a command in an empty folder. A pair of a name and bytes stands for that file."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0, **options):
        for name, content in (it for it in arguments if isinstance(it, tuple)):
            Path(name).write_bytes(content)
        words = [str(it[0] if isinstance(it, tuple) else it) for it in arguments]
        result = CliRunner().invoke(main, words, catch_exceptions=False, **options)
        assert result.exit_code == status, result.output
        return result.stderr if status == 2 else result.stdout

    return run


@pytest.fixture
def page_content(cli):
    """What `inspect --html` hands to its page."""

    def run(*arguments):
        cli("inspect", *arguments, "--html", "page.html")
        page = Path("page.html").read_text("utf-8")
        return json.loads(re.search('id="content">(.*?)</script>', page, re.DOTALL)[1])

    return run
