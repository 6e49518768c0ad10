"""Configurations of one model and of the pair."""

from contextlib import suppress
from os import PathLike
from typing import Any

from huggingface_hub.dataclasses import strict
from huggingface_hub.errors import StrictDataclassError
from transformers import AutoConfig
from transformers.configuration_utils import PreTrainedConfig, SubConfigSpec
from transformers.utils import CONFIG_NAME

from tiips_hf.dsl import BOS, EOS, PAD
from tiips_hf.limits import check_choice, check_format

FORMAT_VERSION = 1
ROLES = ("synthesizer", "subgoal_model")
# With these, a config file could have transformers unpickle weights, or fetch and run code.
UNSAFE_SETTINGS = {
    "attn_implementation",
    "custom_pipelines",
    "experts_implementation",
    "quantization_config",
    "transformers_weights",
}
SIZES = ("hidden_size", "intermediate_size", "num_attention_heads", "num_buckets", "max_distance", "max_cross_distance")


def read_settings(name: str | PathLike, file: str = CONFIG_NAME, **kwargs: Any) -> tuple[dict, dict]:
    """The settings in one of a checkpoint's JSON files, and the arguments that reading it did not use."""
    with suppress(TypeError):  # transformers takes any JSON value for an object
        settings, rest = PreTrainedConfig.get_config_dict(name, **{"_configuration_file": file} | kwargs)
        if isinstance(settings, dict):
            return settings, rest
    raise ValueError(f"the {file} of {name} is damaged: it holds no JSON object")


class CheckedConfig(PreTrainedConfig):
    """Refuses a checkpoint of another format or model type, for which transformers would give random weights."""

    format_version: int = FORMAT_VERSION

    def __post_init__(self, **kwargs: object) -> None:
        check_format("this checkpoint", self.format_version, FORMAT_VERSION)
        super().__post_init__(**kwargs)

    @classmethod
    def get_config_dict(cls, pretrained_model_name_or_path: str | PathLike, **kwargs: Any) -> tuple[dict, dict]:
        settings, rest = read_settings(pretrained_model_name_or_path, **kwargs)
        if (found := settings.get("model_type")) != cls.model_type:
            raise ValueError(
                f"{pretrained_model_name_or_path} holds no {cls.model_type} checkpoint (its model type is {found})"
            )
        return settings, rest

    @classmethod
    def from_dict(cls, config_dict: dict[str, Any], **kwargs: Any) -> Any:
        for settings in (config_dict, *config_dict.values()):
            if isinstance(settings, dict) and (unsafe := settings.keys() & UNSAFE_SETTINGS):
                raise ValueError(f"this checkpoint's config.json sets {min(unsafe)}, which could load code or pickles")
        try:
            return super().from_dict(config_dict, **kwargs)
        except (StrictDataclassError, TypeError) as error:
            fault = error.__cause__ or error
            raise ValueError(f"a setting is wrong, in this checkpoint's config.json or as given: {fault}") from None


@strict
class TiipsConfig(CheckedConfig):
    """One relative-attention encoder-decoder. The defaults are the paper's list synthesizer.

    `TiipsProcessor.model_config` fills in what the domain decides: vocabulary sizes and feature shapes.
    """

    model_type = "tiips"

    domain: str = "lists"
    role: str = "synthesizer"
    training_split: str | None = None

    value_vocab_size: int = 153
    vocab_size: int = 153
    hidden_size: int = 512
    intermediate_size: int = 1024
    num_attention_heads: int = 4
    num_state_layers: int = 3
    num_goal_layers: int = 3
    num_hidden_layers: int = 3  # of the decoder
    dropout: float | int = 0.1

    num_buckets: int = 32
    max_distance: int = 60
    max_cross_distance: int = 180
    example_stride: int = 60  # the paper's L: token j of example e is at position e * L + j for the decoder
    aligned_attention: bool = False
    # In the paper a separator belongs to the example that it ends, which shifts the later examples by one.
    separator_opens_example: bool = False

    # Without sizes, an encoder reads its tokens alone, as in the paper.
    state_feature_sizes: list[int] | None = None
    goal_feature_sizes: list[int] | None = None
    state_feature_groups: int = 1
    goal_feature_groups: int = 1
    feature_size: int = 64

    is_encoder_decoder: bool = True
    use_cache: bool = True
    pad_token_id: int = PAD
    bos_token_id: int = BOS
    eos_token_id: int = EOS
    decoder_start_token_id: int = BOS

    def __post_init__(self, **kwargs: object) -> None:
        for name in SIZES:
            if getattr(self, name) < 1:
                raise ValueError(f"{name} must be positive")
        check_choice("role", self.role, ROLES)
        if self.hidden_size % self.num_attention_heads:
            raise ValueError("hidden_size must be a multiple of num_attention_heads")
        super().__post_init__(**kwargs)


@strict
class TiipsPairConfig(CheckedConfig):
    """A synthesizer and a subgoal model for one domain."""

    model_type = "tiips-pair"
    has_no_defaults_at_init = True
    sub_configs_defaults = dict.fromkeys(ROLES, SubConfigSpec(config_class=TiipsConfig))

    # Each may be given as a dict, and is a TiipsConfig afterwards.
    synthesizer: Any = None
    subgoal_model: Any = None

    @property
    def training_splits(self) -> set[str | None]:
        return {self.synthesizer.training_split, self.subgoal_model.training_split}


for config_class in (TiipsConfig, TiipsPairConfig):
    AutoConfig.register(config_class.model_type, config_class)
