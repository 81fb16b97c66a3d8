"""Operator fusion: tracing self-attention as ONNX Runtime's few operators for it, in place of dozens of small ones.

ONNX Runtime's own optimiser does not recognise attention in the graphs that today's transformers give.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

# Finite, since a padding token may have nothing in its window.
MASKED = -1e30


class _Operator(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, states: torch.Tensor, *_: Any) -> torch.Tensor:
        # A trace needs only the shape.
        return states.clone()


class _PlainOperator(_Operator):
    @staticmethod
    def symbolic(graph: Any, states: Any, weights: Any, biases: Any, mask: Any, heads: int) -> Any:
        node = graph.op("com.microsoft::Attention", states, weights, biases, mask, num_heads_i=heads)
        return node.setType(states.type())


class _RotaryOperator(_Operator):
    @staticmethod
    def symbolic(graph: Any, query: Any, key: Any, value: Any, bias: Any, cos: Any, sin: Any, heads: int) -> Any:
        start = graph.op("Constant", value_t=torch.tensor([0]))
        rotated = [
            graph.op("com.microsoft::RotaryEmbedding", each, start, cos, sin).setType(each.type())
            for each in (query, key)
        ]
        absent = graph.op("prim::Constant").setType(torch.OptionalType.ofTensor())
        node = graph.op("com.microsoft::MultiHeadAttention", *rotated, value, absent, absent, bias, num_heads_i=heads)
        return node.setType(value.type())


class _PlainAttention(torch.nn.Module):
    def __init__(self, original: Any, inputs: dict[str, torch.Tensor]) -> None:
        super().__init__()
        layers = (original.query, original.key, original.value)
        self.weights = torch.nn.Parameter(torch.cat([layer.weight.T for layer in layers], dim=1).detach())
        self.biases = torch.nn.Parameter(torch.cat([layer.bias for layer in layers]).detach())
        self.heads = original.num_attention_heads
        self.inputs = inputs

    def forward(self, states: torch.Tensor, *_: Any, **__: Any) -> tuple[torch.Tensor, None]:
        mask = self.inputs["attention_mask"].int()
        return _PlainOperator.apply(states, self.weights, self.biases, mask, self.heads), None


class _RotaryAttention(torch.nn.Module):
    def __init__(self, original: Any, inputs: dict[str, torch.Tensor]) -> None:
        super().__init__()
        self.original = original

    def forward(
        self, states: torch.Tensor, *, position_embeddings: Any, attention_mask: torch.Tensor, **_: Any
    ) -> tuple[torch.Tensor, None]:
        original, config = self.original, self.original.config
        parts = original.Wqkv(states).split(config.hidden_size, dim=-1)
        # The second half of each angle's row repeats the first.
        cos, sin = (each[0, :, : original.head_dim // 2] for each in position_embeddings)
        bias = torch.where(attention_mask, 0.0, MASKED)
        return original.Wo(_RotaryOperator.apply(*parts, bias, cos, sin, config.num_attention_heads)), None


# Other kinds add a bias by position, which these would leave out.
_FUSED: dict[str, type[_PlainAttention | _RotaryAttention]] = {
    **{f"{name}SelfAttention": _PlainAttention for name in ("Bert", "Roberta", "XLMRoberta", "Electra")},
    "ModernBertAttention": _RotaryAttention,
}


def is_possible(model: torch.nn.Module) -> bool:
    return any(type(module).__name__ in _FUSED for module in model.modules())


@contextmanager
def fused(model: torch.nn.Module, inputs: dict[str, torch.Tensor]) -> Iterator[None]:
    """Meanwhile the model is good for tracing only. `inputs` must hold the trace's inputs by the time that it runs."""
    originals = {name: module for name, module in model.named_modules() if type(module).__name__ in _FUSED}
    try:
        for name, module in originals.items():
            model.set_submodule(name, _FUSED[type(module).__name__](module, inputs))
        yield
    finally:
        for name, module in originals.items():
            model.set_submodule(name, module)
