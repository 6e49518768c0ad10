import pytest
from huggingface_hub import ModelCard

from tiips_hf.bundled import BUNDLED
from tiips_hf.model_cards.generate import FOLDER, render


@pytest.mark.parametrize("name", BUNDLED)
def test_the_committed_card_is_what_its_recipes_and_results_give(name):
    text = (FOLDER / f"{BUNDLED[name]}.md").read_text()
    assert text == render(name)
    assert {result.metric_type for result in ModelCard(text).data.eval_results} == {"fit", "right"}
