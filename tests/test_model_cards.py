from huggingface_hub import ModelCard

from tiips_hf.bundled import BUNDLED
from tiips_hf.model_cards.generate import FOLDER, render


def test_the_committed_card_is_what_its_recipes_and_results_give(domain):
    text = (FOLDER / f"{BUNDLED[domain.name]}.md").read_text()
    assert text == render(domain.name)
    assert {result.metric_type for result in ModelCard(text).data.eval_results} == {"fit", "right"}
