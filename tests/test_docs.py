"""Runs the Python examples of each page, in order, as one script. `# -> text` states what a line prints."""

import re
import shutil
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from tiips_hf.cli import app

ROOT = Path(__file__).parent.parent
PAGES = [page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if "```python" in page.read_text()]
COMMAND = """
from tiips_hf.cli import app
def tiips(line):
    assert not app(line.split(), standalone_mode=False)
"""


def as_python(language, block):
    if language == "python":
        return block
    return "".join(f"tiips({line.removeprefix('tiips ')!r})\n" for line in block.splitlines())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_print_what_they_say(page, python, tmp_path):
    """Blocks marked `sh` are `tiips` commands, and run too. Those marked `bash` set up or take long, and do not."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    blocks = re.findall(r"```(python|sh)\n(.*?)```", page.read_text(), re.DOTALL)
    code = "".join(as_python(*block) for block in blocks)
    printed = iter(python(COMMAND + code).splitlines())
    expected = re.findall(r"# -> (.*)", code)
    assert expected
    for line in expected:
        assert line in printed


def test_long_commands_parse():
    pages = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    blocks = "".join(re.findall(r"```bash\n(.*?)```", pages, re.DOTALL))
    lines = re.findall(r"\btiips(?:_hf\.cli)? ([^#\n]*)", blocks)
    assert lines
    for line in lines:
        name, *arguments = line.split()
        assert get_command(app).commands[name].make_context(name, arguments).params


def test_the_readme_command_fills_the_example_table(monkeypatch):
    monkeypatch.chdir(ROOT)
    (line,) = re.findall(r"^\./run tiips ([^#\n]*)", (ROOT / "README.md").read_text(), re.MULTILINE)
    assert '"Hopper, G. (Dec 2022)"' in CliRunner().invoke(app, line.split()).stdout
