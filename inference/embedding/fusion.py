"""Operator fusion: tracing BERT's self-attention as ONNX Runtime's one operator for it, in place of some thirty small
ones.

ONNX Runtime's own optimiser does not recognise attention in the graphs that today's transformers give.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

# These compute plain attention. Others add a bias or a rotation by position, which the operator would leave out.
PLAIN = ("BertSelfAttention", "RobertaSelfAttention", "XLMRobertaSelfAttention", "ElectraSelfAttention")


class _Operator(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, states: torch.Tensor, *_: Any) -> torch.Tensor:
        # A trace needs only the shape.
        return states.clone()

    @staticmethod
    def symbolic(graph: Any, states: Any, weights: Any, biases: Any, mask: Any, heads: int) -> Any:
        node = graph.op("com.microsoft::Attention", states, weights, biases, mask, num_heads_i=heads)
        return node.setType(states.type())


class _Attention(torch.nn.Module):
    def __init__(self, original: Any, inputs: dict[str, torch.Tensor]) -> None:
        super().__init__()
        layers = (original.query, original.key, original.value)
        self.weights = torch.nn.Parameter(torch.cat([layer.weight.T for layer in layers], dim=1).detach())
        self.biases = torch.nn.Parameter(torch.cat([layer.bias for layer in layers]).detach())
        self.heads = original.num_attention_heads
        self.inputs = inputs

    def forward(self, states: torch.Tensor, *_: Any, **__: Any) -> tuple[torch.Tensor, None]:
        return _Operator.apply(states, self.weights, self.biases, self.inputs["attention_mask"].int(), self.heads), None


def is_possible(model: torch.nn.Module) -> bool:
    return any(type(module).__name__ in PLAIN for module in model.modules())


@contextmanager
def fused(model: torch.nn.Module, inputs: dict[str, torch.Tensor]) -> Iterator[None]:
    """Meanwhile the model is good for tracing only. `inputs` must hold the trace's inputs by the time that it runs."""
    originals = {name: module for name, module in model.named_modules() if type(module).__name__ in PLAIN}
    try:
        for name, module in originals.items():
            model.set_submodule(name, _Attention(module, inputs))
        yield
    finally:
        for name, module in originals.items():
            model.set_submodule(name, module)
