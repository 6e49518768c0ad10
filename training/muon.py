"""Muon (Keller Jordan and others, 2024) for the hidden matrices, and AdamW for everything else.

`torch.optim.Muon` takes only matrices, one at a time. Trainer needs a single optimizer, and these models have so
many small matrices that they must be updated in batches to keep a GPU busy.
"""

from collections import defaultdict

import torch
from torch import Tensor, nn
from transformers import TrainingArguments

MOMENTUM = 0.95
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


def cpu_has_bfloat16() -> bool:
    """Without instructions for it, products of such matrices are many times slower than those of float32."""
    return any(has for name, has in torch.cpu.get_capabilities().items() if "bf16" in name)


def orthogonalize(matrices: Tensor) -> Tensor:
    """Push the singular values of each matrix in a batch toward 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalize(matrices.mT).mT
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    x = x if x.is_cpu and not cpu_has_bfloat16() else x.bfloat16()
    a, b, c = NEWTON_SCHULZ
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x.to(matrices.dtype)


class Muon(torch.optim.AdamW):
    def __init__(self, model: nn.Module, args: TrainingArguments) -> None:
        by_shape: dict[torch.Size | None, list[Tensor]] = defaultdict(list)
        hidden = {
            module.weight for name, module in model.named_modules() if isinstance(module, nn.Linear) and name != "head"
        }
        for parameter in model.parameters():
            by_shape[parameter.shape if parameter in hidden else None].append(parameter)
        groups = [
            {"params": parameters, "muon": shape is not None, "weight_decay": args.weight_decay if shape else 0.0}
            for shape, parameters in by_shape.items()
        ]
        # The float16 scaler leaves overflows to a fused optimizer, which Muon's half would not notice.
        fused = not args.fp16 and args.device.type != "xla"
        super().__init__(groups, args.learning_rate, (args.adam_beta1, args.adam_beta2), args.adam_epsilon, fused=fused)

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in filter(lambda group: group["muon"], self.param_groups):
            matrices = group["params"]
            gradients = torch.stack([matrix.grad for matrix in matrices])
            state = self.state[matrices[0]]  # holds the whole group's momentum
            if not state:
                state.update(step=torch.zeros(()), momentum=torch.zeros_like(gradients))
            state["momentum"].lerp_(gradients, 1 - MOMENTUM)
            updates = orthogonalize(gradients.lerp_(state["momentum"], MOMENTUM)).contiguous()
            # This scale gives updates the size of AdamW's, so one learning rate serves both.
            rate = group["lr"] * 0.2 * max(matrices[0].shape) ** 0.5
            torch._foreach_mul_(matrices, 1 - group["lr"] * group["weight_decay"])
            torch._foreach_add_(matrices, updates.unbind(), alpha=-rate)
            for matrix in matrices:
                matrix.grad = None  # AdamW passes over it
        super().step()
