import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="installs the last commit")
def test_an_installed_copy_is_complete_and_solves_offline(tmp_path):
    """pip builds a wheel from the repository, so this covers both ways to install."""
    site = tmp_path / "site"
    install = ["install", "--quiet", "--no-deps", "--no-build-isolation", "--no-index", "--target", site]
    subprocess.run([sys.executable, "-m", "pip", *install, f"git+{ROOT.as_uri()}"], check=True)
    assert {path.name for path in site.iterdir() if path.suffix != ".dist-info"} == {"bin", "tiips_hf"}

    folders = ["tiips_hf", "training", "dataset_builders", "model_cards"]
    listing = subprocess.check_output(["git", "ls-tree", "-r", "--name-only", "HEAD", *folders], cwd=ROOT, text=True)
    assert [name for name in listing.split() if not (site / "tiips_hf" / name.removeprefix("tiips_hf/")).exists()] == []

    (tmp_path / "training.py").write_text("raise ImportError('a file of the user shadows ours')")
    code = "import tiips_hf.cli, tiips_hf.training.recipe; print(tiips_hf.__file__); tiips_hf.cli.main()"
    task = (ROOT / "examples/tasks.jsonl").read_text().splitlines()[0]
    environment = os.environ | {"PYTHONPATH": str(site), "HF_HUB_OFFLINE": "1"}
    command = [sys.executable, "-c", code, "solve", "-"]
    printed = subprocess.check_output(command, input=task, cwd=tmp_path, env=environment, text=True)
    assert printed.startswith(str(site))
    assert "-> [-14, 16, 1400]" in printed
