"""The paper's encoder-decoder, for both roles. It sees ids and features, never a language."""

from copy import copy
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import AutoModel, AutoModelForSeq2SeqLM, GenerationMixin, initialization
from transformers.cache_utils import DynamicCache, EncoderDecoderCache
from transformers.utils import ModelOutput

from tiips_hf.checkpoints import CheckedModel
from tiips_hf.configuration_tiips import ROLES, TiipsConfig, TiipsPairConfig
from tiips_hf.dsl import BOS, PAD, SEPARATOR
from tiips_hf.layers import Constant, FeatureEmbedding, Stack, Viewer

IGNORED_LABEL = -100


class Memory(NamedTuple):
    """What the decoder attends to."""

    hidden: Tensor  # [batch, example, token, width]
    mask: Tensor


def new_cache() -> EncoderDecoderCache:
    return EncoderDecoderCache(DynamicCache(), DynamicCache())


@dataclass
class TiipsEncoding(ModelOutput):
    """A `Memory` in the form that `generate` needs."""

    last_hidden_state: Tensor | None = None
    mask: Tensor | None = None  # travels here because `generate` refuses a 3-D attention mask


@dataclass
class TiipsOutput(ModelOutput):
    loss: Tensor | None = None
    logits: Tensor | None = None
    cache: EncoderDecoderCache | None = None


class TiipsEncoder(nn.Module):
    """Encodes each example alone: first its state, then its goal, which attends to the state."""

    main_input_name = "input_ids"

    def __init__(self, config: TiipsConfig) -> None:
        super().__init__()
        self.config = config
        self.embedding = nn.Embedding(config.value_vocab_size, config.hidden_size)
        if config.state_feature_sizes and config.goal_feature_sizes:
            self.state_features = FeatureEmbedding(config, config.state_feature_groups, config.state_feature_sizes)
            self.goal_features = FeatureEmbedding(config, config.goal_feature_groups, config.goal_feature_sizes)
        self.viewer = Viewer(config.num_buckets, config.max_distance)
        self.state_stack = Stack(config, config.num_state_layers, has_memory=False)
        self.goal_stack = Stack(config, config.num_goal_layers, has_memory=True)

    def forward(
        self,
        input_ids: Tensor,
        goal_ids: Tensor,
        state_features: Tensor | None = None,
        goal_features: Tensor | None = None,
        **kwargs: Any,
    ) -> TiipsEncoding:
        return TiipsEncoding(*self.encode(input_ids, goal_ids, state_features, goal_features))

    def encode(
        self,
        input_ids: Tensor,
        goal_ids: Tensor,
        state_features: Tensor | None = None,
        goal_features: Tensor | None = None,
    ) -> Memory:
        state, goal = self.embedding(input_ids), self.embedding(goal_ids)
        if self.config.goal_feature_sizes:
            state, goal = state + self.state_features(state_features), goal + self.goal_features(goal_features)
        state_size, goal_size, goal_mask = input_ids.shape[-1], goal_ids.shape[-1], goal_ids != PAD
        at = torch.arange(max(state_size, goal_size), device=input_ids.device)
        distance = at - at[None, :, None]
        state_visible, goal_visible = (input_ids != PAD).view(-1, 1, state_size), goal_mask.view(-1, 1, goal_size)

        state = self.state_stack(state.flatten(0, 1), self.viewer(distance[:, :state_size, :state_size], state_visible))
        goal_view = self.viewer(distance[:, :goal_size, :goal_size], goal_visible)
        state_view = self.viewer(distance[:, :goal_size, :state_size], state_visible)
        goal = self.goal_stack(goal.flatten(0, 1), goal_view, state, state_view)
        return Memory(goal.view(*goal_ids.shape, -1), goal_mask)


class TiipsPreTrainedModel(CheckedModel):
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Embedding):
            initialization.normal_(module.weight)
        elif isinstance(module, nn.Linear):
            initialization.xavier_uniform_(module.weight)
        elif isinstance(module, nn.LayerNorm):
            initialization.ones_(module.weight)
        elif isinstance(module, Constant):
            initialization.copy_(module.values, torch.tensor(module.numbers))
        if isinstance(module, nn.Linear | nn.LayerNorm) and module.bias is not None:
            initialization.zeros_(module.bias)


class TiipsModel(TiipsPreTrainedModel, GenerationMixin):
    """The encoder-decoder. Use it through `TiipsSynthesizer` or `TiipsSubgoalModel`."""

    config_class = TiipsConfig
    role: ClassVar[str | None] = None

    def __init__(self, config: TiipsConfig) -> None:
        if self.role not in (None, config.role):
            raise ValueError(f"{type(self).__name__} cannot load a checkpoint whose role is {config.role}")
        super().__init__(config)
        self.encoder = TiipsEncoder(config)
        self.embedding = nn.Embedding(config.vocab_size, config.hidden_size)
        self.viewer = Viewer(config.num_buckets, config.max_distance, causal=True)
        self.memory_viewer = Viewer(config.num_buckets, config.max_cross_distance)
        self.decoder = Stack(config, config.num_hidden_layers, has_memory=True)
        self.head = nn.Linear(config.hidden_size, config.vocab_size)
        self.post_init()

    def decoder_positions(self, decoder_input_ids: Tensor) -> Tensor:
        """Each token's position [batch or 1, token, 2], as seen by self-attention and by cross-attention.

        With aligned attention the second is that of the example being written, plus the offset into it.
        """
        plain = torch.arange(decoder_input_ids.shape[1], device=decoder_input_ids.device)[None]
        if not self.config.aligned_attention:
            return torch.stack([plain, plain], -1)
        opens = decoder_input_ids == SEPARATOR
        if not self.config.separator_opens_example:
            opens = F.pad(opens[:, :-1], (1, 0))
        aligned = opens.cumsum(1) * self.config.example_stride + plain - (plain * opens).cummax(1).values
        return torch.stack([plain.expand_as(aligned), aligned], -1)

    def decode(
        self,
        memory: Memory,
        ids: Tensor,
        positions: Tensor,
        visible: Tensor | None = None,
        cache: EncoderDecoderCache | None = None,
    ) -> Tensor:
        """The logits of `forward`, without its checks and wrappers, which would be much of a search's time."""
        plain, aligned = positions[..., :1], positions[..., 1:]
        if visible is None:
            seen = 0 if cache is None else cache.get_seq_length()
            distance = torch.arange(seen + ids.shape[1], device=ids.device) - plain
            view = self.viewer(distance, distance <= 0)
        else:
            view = self.viewer(plain.mT - plain, visible)
        (batch, examples, size), stride = memory.mask.shape, self.config.example_stride
        starts = torch.arange(0, examples * stride, stride, device=ids.device)
        places = (starts[:, None] + torch.arange(size, device=ids.device)).view(-1)
        memory_view = self.memory_viewer(places - aligned, memory.mask.view(batch, 1, -1))
        return self.head(self.decoder(self.embedding(ids), view, memory.hidden.flatten(1, 2), memory_view, cache))

    def forward(
        self,
        input_ids: Tensor | None = None,
        goal_ids: Tensor | None = None,
        state_features: Tensor | None = None,
        goal_features: Tensor | None = None,
        decoder_input_ids: Tensor | None = None,
        decoder_positions: Tensor | None = None,
        decoder_visibility: Tensor | None = None,
        encoder_outputs: TiipsEncoding | None = None,
        cache: EncoderDecoderCache | None = None,
        use_cache: bool | None = None,
        labels: Tensor | None = None,
        num_items_in_batch: Tensor | int | None = None,
        **kwargs: Any,
    ) -> TiipsOutput:
        """Logits of the next token at each decoder position, and the loss if there are `labels`.

        `input_ids` (the state) and `goal_ids` are [batch, example, token], as `TiipsProcessor` lays them out.
        Tokens that follow a filled `cache` need their `decoder_positions`. With `decoder_visibility`
        [batch, token, token] in place of the causal mask, one row can hold a whole tree of sequences.
        """
        if encoder_outputs is None:
            encoder_outputs = self.encoder(input_ids, goal_ids, state_features, goal_features)
        if decoder_input_ids is None:
            if labels is None:
                raise ValueError("pass decoder_input_ids or labels")
            decoder_input_ids = F.pad(labels[:, :-1].clamp(min=PAD), (1, 0), value=BOS)
        if cache is None and use_cache:
            cache = new_cache()
        if decoder_positions is None:
            if cache is not None and cache.get_seq_length():
                raise ValueError("tokens that follow a filled cache need their decoder_positions")
            decoder_positions = self.decoder_positions(decoder_input_ids)
        memory = Memory(encoder_outputs["last_hidden_state"], encoder_outputs["mask"])
        logits = self.decode(memory, decoder_input_ids, decoder_positions, decoder_visibility, cache)
        loss = None
        if labels is not None:
            total = F.cross_entropy(logits.flatten(0, 1).float(), labels.flatten(), reduction="sum")
            loss = total / ((labels != IGNORED_LABEL).sum() if num_items_in_batch is None else num_items_in_batch)
        return TiipsOutput(loss, logits, cache)

    def prepare_inputs_for_generation(  # type: ignore[override]
        self, input_ids: Tensor, encoder_outputs: TiipsEncoding, cache: EncoderDecoderCache | None = None, **kwargs: Any
    ) -> dict[str, Any]:
        """The arguments of `forward` that continue the decoded `input_ids`."""
        if cache is not None and not isinstance(cache.self_attention_cache, DynamicCache):
            raise ValueError("only the dynamic cache is supported")
        seen = 0 if cache is None else cache.get_seq_length()
        return {
            "decoder_input_ids": input_ids[:, seen:],
            "decoder_positions": self.decoder_positions(input_ids)[:, seen:],
            "encoder_outputs": encoder_outputs,
            "cache": cache,
            "use_cache": kwargs.get("use_cache"),
        }


class TiipsSynthesizer(TiipsModel):
    """The inductive model: from a state and a goal to the next step."""

    role = "synthesizer"


class TiipsSubgoalModel(TiipsModel):
    """The transductive model: from a state and the target to the next step's result."""

    role = "subgoal_model"


MODEL_OF_ROLE = {model.role: model for model in (TiipsSynthesizer, TiipsSubgoalModel)}


class TiipsPair(TiipsPreTrainedModel):
    """The two models of one domain, saved and loaded together."""

    config_class = TiipsPairConfig

    def __init__(self, config: TiipsPairConfig) -> None:
        super().__init__(config)
        self.synthesizer = TiipsSynthesizer(config.synthesizer)
        self.subgoal_model = TiipsSubgoalModel(config.subgoal_model)
        if config.synthesizer.domain != config.subgoal_model.domain:
            domains = f"{config.synthesizer.domain} and {config.subgoal_model.domain}"
            raise ValueError(f"the synthesizer and the subgoal model are for different domains: {domains}")
        self.post_init()

    @classmethod
    def from_models(cls, synthesizer: TiipsModel, subgoal_model: TiipsModel) -> "TiipsPair":
        """A pair with copies of these models' weights."""
        pair = cls(TiipsPairConfig(synthesizer=copy(synthesizer.config), subgoal_model=copy(subgoal_model.config)))
        for role in ROLES:  # transformers would save the folders that the parts came from
            getattr(pair.config, role).name_or_path = ""
        pair.synthesizer.load_state_dict(synthesizer.state_dict())
        pair.subgoal_model.load_state_dict(subgoal_model.state_dict())
        return pair.to(synthesizer.dtype)  # type: ignore[arg-type]


AutoModel.register(TiipsConfig, TiipsModel)
AutoModel.register(TiipsPairConfig, TiipsPair)
AutoModelForSeq2SeqLM.register(TiipsConfig, TiipsModel)
