"""The study from end to end on tiny models, its statistics, and its prior."""

import json
import shutil
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock
from typer.testing import CliRunner

from tiips_hf import TiipsPipeline, get_domain
from tiips_hf.cli import app
from tiips_hf.dataset_builders.tasks import sample_record
from tiips_hf.domains.splits import SPLITS
from tiips_hf.domains.strings import sampling as string_sampling
from tiips_hf.domains.strings import tokens
from tiips_hf.domains.strings.kernels import COMPOSE_SUBSTRING
from tiips_hf.domains.strings.syntax import parts_of
from tiips_hf.training.report import read_results
from tiips_hf.training.study import ABLATIONS, METHODS, plan
from tiips_hf.training.tables import estimate, tables

ROOT = Path(__file__).parent.parent
LISTS = get_domain("lists")


def tiips(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)


def test_the_plan_has_every_split_and_seed_once():
    runs = plan({"lists": 3, "strings": 1}, {"lists": "study-lists", "strings": "study-strings"})
    assert len({run.name for run in runs}) == len(runs) == 6 * 4 + len(ABLATIONS)
    assert len({run.digest for run in runs}) == len(runs) - 1  # no_masks needs no training of its own


def test_a_study_is_run_shared_resumed_and_reported(tmp_path, monkeypatch, recipe_file):
    monkeypatch.chdir(tmp_path)
    Path("data/lists").mkdir(parents=True)
    records = (sample_record(LISTS, "switch_order", "test", 0, index) for index in range(3))
    Path("data/lists/switch_order.jsonl").write_text("\n".join(map(json.dumps, records)))
    study = f"study data --only lists-switch_order-0 --list-recipe {recipe_file()}"
    tiips(study)
    rows = read_results(Path("results"))
    assert rows.groupby(["mode", "strategy"]).size().to_dict() == dict.fromkeys(METHODS, 3)
    assert set(rows.training_split) == {"switch_order"}
    assert rows[rows["mode"] != "generate"].fit.all()

    (model,) = Path("runs/study").glob("*/")
    evaluate = f"evaluate data/lists/switch_order.jsonl --json --model {model}"
    assert json.loads(tiips(f"{evaluate} --split switch_order").stdout)["generalisation"]
    assert not json.loads(tiips(evaluate).stdout)["generalisation"]
    with pytest.raises(ValueError, match="trained on switch_order, so this is not a score on length"):
        tiips(f"{evaluate} --split length")
    with FileLock(model.with_suffix(".lock")):
        assert "Left to other processes" in tiips(study).stderr

    path = Path("results/lists-switch_order-0.parquet")
    pd.read_parquet(path).iloc[:-3].to_parquet(path)
    tiips(study)
    resumed = read_results(Path("results"))
    pd.testing.assert_frame_equal(resumed.iloc[:-3], rows.iloc[:-3])  # the times too, so nothing ran again
    assert len(resumed) == len(rows)
    shutil.rmtree(model)
    tiips(study)
    assert not model.exists()

    Path("page.md").write_text("Mine.\n<!-- lists fit -->\nold\n<!-- end -->\nMine too.\n")
    assert all(Path(line).stat().st_size for line in tiips("report --page page.md").stdout.splitlines())
    assert Path("page.md").read_text().startswith(f"Mine.\n<!-- lists fit -->\n{tables(resumed)['lists fit']}\n")

    pd.read_parquet(path).assign(training_split="in_distribution").to_parquet(path)
    with pytest.raises(ValueError, match="not a score on switch_order"):
        tiips("report --page page.md")
    recipe_file(max_steps=6)
    with pytest.raises(ValueError, match="another recipe"):
        tiips(study)


def test_reused_rows_are_those_of_a_search_of_their_own(tmp_path, monkeypatch, recipe_file):
    monkeypatch.chdir(tmp_path)
    Path("data/lists").mkdir(parents=True)
    records = [sample_record(LISTS, "in_distribution", "test", 0, index) for index in range(6)]
    Path("data/lists/length.jsonl").write_text("\n".join(map(json.dumps, records)))
    tiips(f"study data --only lists-length-0 --list-recipe {recipe_file(max_steps=20)}")
    rows = read_results(Path("results"))
    assert {0, 1} <= set(rows.query("strategy == 'tiips'").guidance_calls.clip(upper=1))
    pipe = TiipsPipeline.from_pretrained(next(Path("runs/study").glob("*/")), bound=50)
    for row in rows.query("strategy != 'tiips'").itertuples():
        result = pipe(records[row.task], mode=row.mode, strategy=None if row.mode == "exhaustive" else row.strategy)
        assert (row.work, row.guidance_calls, row.fit) == (result.work, result.guidance_calls, bool(result.program))


@pytest.mark.parametrize("sets", [1000, 100])
def test_intervals_are_binomial_in_the_number_of_input_sets(sets):
    rows = pd.DataFrame({"split": "length", "seed": 0, "input_set": np.arange(1000) % sets})
    found = estimate(rows.assign(fit=(rows.input_set % 10 < 3).astype(float)), "fit", "length")
    assert found.value == pytest.approx(30)
    assert np.ptp(found.interval) == pytest.approx(2 * 196 * np.sqrt(0.21 / sets), rel=0.1)


def test_intent_is_compared_on_the_tasks_that_both_methods_solve():
    """The one task that only tiips solves would otherwise halve its mean."""
    template = read_results(ROOT / "results").query("domain == 'strings' and variant == 'main' and task < 2")
    solved = (template.task == 0) | (template.strategy == "tiips")
    rows = template.assign(input_set=0, intent_match=(1.0 - template.task).where(solved))
    lines = tables(rows)["strings comparisons"].splitlines()[2:]
    assert {line.split(" | ")[4] for line in lines} == {"+0.0 (+0.0 to +0.0)"}


def test_the_manual_shows_the_committed_rows():
    page = (ROOT / "docs/study.md").read_text()
    assert not [name for name, table in tables(read_results(ROOT / "results")).items() if table not in page]


@pytest.mark.parametrize("split", SPLITS)
def test_the_string_prior_has_the_odds_of_the_training_side(split):
    rng, counts = Random(0), np.zeros(COMPOSE_SUBSTRING + 1)
    for _ in range(1500):
        for step in string_sampling.sample(rng, split, True).steps:
            wraps_substring = step[0] == tokens.COMPOSE and parts_of(step)[1][0] in tokens.SUBSTRINGS
            counts[COMPOSE_SUBSTRING if wraps_substring else step[0]] += 1
    odds = string_sampling.training_odds(split)
    assert np.abs(odds - counts / counts.sum()).max() < 0.035
    assert set(odds[counts == 0]) == {string_sampling.UNSEEN_ODDS}
    assert get_domain("strings").for_split(split).workspace(*get_domain("strings").example).table.operation_odds is odds


def test_other_parquet_files_are_not_taken_for_result_rows(tmp_path):
    pd.DataFrame({"task": [1]}).to_parquet(tmp_path / "mine.parquet")
    with pytest.raises(ValueError, match=r"mine\.parquet holds no rows"):
        read_results(tmp_path)
