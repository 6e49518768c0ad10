import json
from itertools import islice
from random import Random

import datasets
import pytest
import torch
from oracle import children

from tiips_hf import Program, StepCollator, Task, TiipsDataset, TiipsProcessor, get_domain, steps_dataset
from tiips_hf.configuration_tiips import ROLES
from tiips_hf.dataset_builders.export import import_exedec, write_sampled
from tiips_hf.dataset_builders.steps import step_rows
from tiips_hf.dataset_builders.tasks import sample_record
from tiips_hf.metrics import score

SIZES = {"train_size": 20, "validation_size": 3, "test_size": 3}


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)


def build(cache, name, num_proc=None, **options):
    builder = TiipsDataset(str(cache), config_name=name, **SIZES | options)
    builder.download_and_prepare(num_proc=num_proc)
    return {str(part): list(rows) for part, rows in builder.as_dataset().items()}


@pytest.mark.parametrize("form", ["", "-steps"])
def test_output_depends_only_on_the_seed(domain, form, tmp_path):
    name = f"{domain.name}-switch_order{form}"
    alone = build(tmp_path / "alone", name)
    assert list(alone) == ["train", "validation", "test"]
    assert alone == build(tmp_path / "shared", name, num_proc=2) != build(tmp_path / "alone", name, seed=1)


def test_true_programs_are_right_on_their_own_tasks(domain, tmp_path):
    parts = build(tmp_path, f"{domain.name}-new_operation")
    for record in parts["validation"] + parts["test"]:
        assert score(Program.parse(record["program"], domain.name), record) == (1, 1, 1, 1)
    assert len({json.dumps(record["examples"]) for rows in parts.values() for record in rows}) == sum(SIZES.values())


def test_streaming_goes_on_past_the_size(domain):
    stream = TiipsDataset(config_name=f"{domain.name}-length", **SIZES).as_streaming_dataset()
    assert len({json.dumps(record) for record in islice(stream["train"], 300)}) == 300


def test_stored_step_rows_collate_like_sampled_ones(domain):
    record = sample_record(domain, "length", "train", seed=0, index=0)
    trace = domain.trace(domain.parse(record["program"])[0], Task.read(record).inputs)
    sampled, stored = list(step_rows(domain, trace, 0.5, Random(0))), list(steps_dataset([record], domain.name))
    for role in ROLES:
        collate = StepCollator(TiipsProcessor(domain.name), role)
        torch.testing.assert_close(collate(stored), collate(sampled))


def test_text_that_looks_like_json_stays_text():
    rows = steps_dataset([{"program": "Trim()", "examples": [{"input": "007"}, {"input": "[1]"}]}], "strings")
    assert [example["subgoal"] for example in rows[0]["examples"]] == ["007", "[1]"]


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ({"examples": [{"input": [[1]]}]}, 'task 1: it has no "program"'),
        ({"program": "x0 = INPUT | x1 = Head x0", "examples": [{"input": [[]]}]}, "example 1: x1 = Head x0 fails"),
        ({"program": "x0 = INPUT | x1 = Head x0", "examples": [{"input": [[1]], "output": 2}]}, "gives 1, not 2"),
    ],
)
def test_a_users_faulty_training_task_is_named(task, message):
    with pytest.raises(ValueError, match=message):
        steps_dataset([task], "lists")


def test_a_rewritten_folder_is_not_served_from_the_cache(tmp_path):
    def load(name):
        return list(
            datasets.load_dataset(str(tmp_path / "out"), name, split="train", cache_dir=str(tmp_path / "cache"))
        )

    write_sampled(tmp_path / "out", ["strings-length", "lists-switch_order"], **SIZES)
    before = load("strings-length")
    assert before == build(tmp_path / "built", "strings-length")["train"]
    write_sampled(tmp_path / "out", ["strings-length"], seed=1, **SIZES)
    assert load("strings-length") != before
    assert len(load("lists-switch_order")) == 20


def test_another_readme_is_left_alone(tmp_path):
    (tmp_path / "README.md").write_text("My notes")
    with pytest.raises(ValueError, match="not the card of a TIIPS dataset"):
        write_sampled(tmp_path, ["strings-length"], **SIZES)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["My notes"]


def test_a_card_with_a_broken_header_is_named(tmp_path):
    (tmp_path / "README.md").write_text("---\nconfigs: [\n---\n")
    with pytest.raises(ValueError, match=r"README\.md is not the card"):
        write_sampled(tmp_path, ["strings-length"], **SIZES)


def test_an_empty_config_is_refused(tmp_path):
    with pytest.raises(ValueError, match="would be empty"):
        write_sampled(tmp_path, ["strings-length"], **dict.fromkeys(SIZES, 0))


def test_a_users_edits_and_files_are_kept(tmp_path):
    write_sampled(tmp_path, ["strings-length"], **SIZES)
    card = tmp_path / "README.md"
    card.write_text(card.read_text().replace("---\n", "---\npretty_name: Mine\n", 1) + "My notes")
    write_sampled(tmp_path, ["strings-switch_order"], **SIZES)
    assert all(text in card.read_text() for text in ("pretty_name: Mine", "My notes", "strings-switch_order"))
    (tmp_path / "lists-length").mkdir()
    (tmp_path / "lists-length/train.parquet").write_text("not ours")
    with pytest.raises(ValueError, match="does not list"):
        write_sampled(tmp_path, ["lists-length"], **SIZES)


def test_exedecs_files_are_imported_with_their_credit(tmp_path):
    (tmp_path / "release/deepcoder").mkdir(parents=True)
    line = {"inputs": ["x0 = [ 2 1 ]"], "outputs": ["2"], "program": "x0 = INPUT | x1 = Head x0"}
    (tmp_path / "release/deepcoder/NONE.jsonl").write_text(json.dumps(line))
    import_exedec(tmp_path / "out", tmp_path / "release")
    loaded = datasets.load_dataset(
        str(tmp_path / "out"), "lists-in_distribution-exedec", cache_dir=str(tmp_path / "cache")
    )
    assert loaded["test"][0]["examples"] == [{"input": [[2, 1]], "output": 2}]
    assert "DeepMind Technologies Limited" in (tmp_path / "out/README.md").read_text()


@pytest.mark.parametrize(
    ("split", "in_training"),
    [
        ("new_operation", lambda first, second: "Scanl1" not in first + second),
        ("different_concepts", lambda first, second: is_higher_order(first) == is_higher_order(second)),
        ("switch_order", lambda first, second: is_higher_order(first) and not is_higher_order(second)),
    ],
)
def test_no_training_program_as_short_solves_a_list_test_task(split, in_training):
    domain, rng, checked = get_domain("lists"), Random(0), 0
    while checked < 12:
        trace = domain.sample(rng, split, train=False)
        if len(trace.steps) == 2:
            checked += 1
            start = domain.start(trace.inputs)
            for first, result in children(start):
                assert result != trace.results[-1]
                for second, output in children(domain.advance(start, result)):
                    if output == trace.results[-1]:
                        assert not in_training(*domain.format_steps([first, second], start.arity))


def is_higher_order(step):
    return step.split()[2] in ("Filter", "Count", "ZipWith", "Scanl1")
