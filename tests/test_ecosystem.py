"""Calls that a user of transformers would guess. The docs' examples cover the usual ones."""

import pytest
import torch
from transformers import AutoConfig, AutoModel, AutoModelForSeq2SeqLM, AutoProcessor, pipeline

from tiips_hf import TiipsPair, TiipsPipeline, TiipsProcessor, locate

SORTED = [([2, 1], [1, 2]), ([1, 3, 2], [1, 2, 3])]


@pytest.fixture
def saved(tiny_pair, tmp_path):
    """A folder per domain and model."""
    for name in ("lists", "strings"):
        pair, processor = tiny_pair(name)
        for part, model in {"pair": pair, **dict(pair.named_children())}.items():
            model.save_pretrained(tmp_path / name / part)
            processor.save_pretrained(tmp_path / name / part)
    return lambda path: str(tmp_path / path)


@pytest.mark.parametrize("part", ["pair", "synthesizer", "subgoal_model"])
def test_auto_classes_load_each_model_and_the_pair(saved, part):
    folder, pair = saved(f"strings/{part}"), TiipsPair.from_pretrained(saved("strings/pair"))
    original = pair if part == "pair" else getattr(pair, part)
    assert type(AutoConfig.from_pretrained(folder)) is type(original.config)
    assert AutoProcessor.from_pretrained(folder).domain == "strings"
    for auto in [AutoModel] if part == "pair" else [AutoModel, AutoModelForSeq2SeqLM]:
        torch.testing.assert_close(auto.from_pretrained(folder).state_dict(), original.state_dict())


def test_the_pipeline_function_takes_one_folder_or_two(saved):
    one = pipeline("program-synthesis", model=locate("tiips-lists"))
    two = pipeline("program-synthesis", saved("lists/synthesizer"), subgoal_model=saved("lists/subgoal_model"))
    assert one.dtype == torch.float32
    assert one(SORTED).program([5, 4]) == two(SORTED).program([5, 4]) == [4, 5]
    assert one(zip([[2, 1], [1, 3, 2]], [[1, 2], [1, 2, 3]], strict=True)).program == one(SORTED).program


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ("lists/synthesizer", None, "holds only a synthesizer"),
        ("lists/synthesizer", "lists/synthesizer", "TiipsSubgoalModel cannot load a checkpoint whose role is synth"),
        ("lists/subgoal_model", "lists/subgoal_model", "TiipsSynthesizer cannot load a checkpoint whose role is sub"),
        ("lists/synthesizer", "strings/subgoal_model", "different domains: lists and strings"),
    ],
)
def test_the_wrong_role_or_domain_is_refused(saved, first, second, message):
    with pytest.raises(ValueError, match=message):
        TiipsPipeline.from_pretrained(saved(first), subgoal_model=second and saved(second))


def test_a_later_format_or_other_features_are_refused(saved, tmp_path):
    with pytest.raises(ValueError, match="other features"):
        TiipsPipeline(TiipsPair.from_pretrained(saved("lists/pair")), TiipsProcessor("lists", features=False))
    config = tmp_path / "lists/pair/config.json"
    config.write_text(config.read_text().replace('"format_version": 1', '"format_version": 2'))
    with pytest.raises(ValueError, match="format version 2"):
        TiipsPipeline.from_pretrained(config.parent)
