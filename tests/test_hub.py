"""Push, then load by id, with the real client. docs/hub.md covers the plain workflows."""


def test_revision_token_and_dtype_are_honoured(python, hub):
    printed = python("""
import os, pytest, torch
from huggingface_hub import create_branch
from tiips_hf import TiipsPipeline

token = os.environ.pop("HF_TOKEN")
lists, strings = (TiipsPipeline.from_pretrained(f"tiips-{name}") for name in ("lists", "strings"))
lists.push_to_hub("me/pair", private=True, token=token)
create_branch("me/pair", branch="words", token=token)
strings.push_to_hub("me/pair", revision="words", token=token)
with pytest.raises(OSError):
    TiipsPipeline.from_pretrained("me/pair")
pipe = TiipsPipeline.from_pretrained("me/pair", revision="words", token=token, dtype=torch.bfloat16, device="cpu")
program = pipe([("ab", "AB"), ("cd", "CD")], mode="generate").program
print(pipe.processor.domain, pipe.model.synthesizer.dtype, program("e"))
print(TiipsPipeline.from_pretrained("me/pair", token=token).processor.domain)
""")
    assert printed.splitlines() == ["strings torch.bfloat16 E", "lists"]
    assert not any(path.endswith(".py") for path in hub.branches["model", "me/pair"]["main"])


def test_one_command_publishes_everything(python, hub):
    printed = python("""
from datasets import get_dataset_config_names, load_dataset
from huggingface_hub import ModelCard
from tiips_hf import TiipsPipeline
from tiips_hf.cli import app

app("publish me --train-size 2 --validation-size 0 --test-size 1".split(), standalone_mode=False)
tasks = load_dataset("me/tiips-tasks", "strings-length", split="train")
print(len(get_dataset_config_names("me/tiips-tasks")), ModelCard.load("me/tiips-strings").data.license)
print([result.program is not None for result in TiipsPipeline.from_pretrained("me/tiips-strings")(tasks)])
""")
    assert printed.splitlines()[-2:] == ["24 apache-2.0", "[True, True]"]
    assert hub.private == {"me/tiips-lists", "me/tiips-strings", "me/tiips-text", "me/tiips-tasks"}
