"""ONNX export: a whole sentence-transformers pipeline as int8, checked against the original."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from sentence_transformers import CrossEncoder

from inference.embedding import cache, fusion, samples
from inference.embedding.errors import describe
from inference.embedding.model import Embedder, PairClassifier
from inference.embedding.onnx_runtime import OUTPUT, OnnxRuntime
from inference.embedding.torch_runtime import Original

# The largest error on any text, as a share of the distance between related and unrelated texts. A share, because
# some models put all texts within 0.3 of each other, and a fixed cosine would let nearly anything pass for them.
TOLERATED_ERROR = 0.05
# The same for a score, whose error grows with the noise where a cosine's grows with its square.
TOLERATED_SCORE_ERROR = 0.1

M = TypeVar("M", Embedder, PairClassifier)

INPUTS = ("input_ids", "attention_mask", "token_type_ids")
# The first opset with LayerNormalization as one operator.
OPSET = 17
# MatMulNBits quantises a layer's inputs too, block by block, so an outlier spoils only its own.
INT8_INPUTS = 4
# Only a vocabulary's table is this large.
MAPPED_BYTES = 8 * 2**20


class Check:
    def __init__(self, original: Embedder | PairClassifier) -> None:
        self._expected = _outputs(original, alone=False)
        if isinstance(original, PairClassifier):
            self.measure, self.needed = "closeness", 1 - TOLERATED_SCORE_ERROR
        else:
            distance = 1 - float(np.median(self._expected @ self._expected.T))
            self.measure, self.needed = "cosine", 1 - TOLERATED_ERROR * distance

    def lowest(self, exported: Embedder | PairClassifier) -> float:
        """Each sample is tried alone and in a padded batch."""
        found = np.array([_outputs(exported, alone=alone) for alone in (False, True)])
        if isinstance(exported, PairClassifier):
            return float(1 - np.abs(found - self._expected).max() / np.ptp(self._expected))
        return float((found * self._expected).sum(axis=-1).min())


def _outputs(model: Embedder | PairClassifier, *, alone: bool) -> np.ndarray:
    def batches(items: list[Any]) -> list[list[Any]]:
        return [[item] for item in items] if alone else [items]

    if isinstance(model, PairClassifier):
        return np.concatenate([model.logits(batch) for batch in batches(samples.VARIED_PAIRS)])
    passages = [model.embed_passages(batch) for batch in batches(samples.VARIED)]
    return np.concatenate([*passages, model.embed_queries(samples.VARIED[:1])])


class ExportDiffers(Exception):
    """The export runs, but its results are not the original's."""


class _Pipeline(torch.nn.Module):
    """The exporter wants tensors in and out, where sentence-transformers passes a dictionary along."""

    def __init__(self, model: Original, names: list[str]) -> None:
        super().__init__()
        self.model = model
        self.names = names
        self.inputs: dict[str, torch.Tensor] = {}

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        self.inputs.update(zip(self.names, inputs, strict=True))
        return self.model(dict(self.inputs))["scores" if isinstance(self.model, CrossEncoder) else "sentence_embedding"]


def checked_export(model: Original, original: M, entry: Path, report: Callable[[str], None]) -> M:
    """Leave the export in `entry` and return it loaded, or raise."""
    profile = replace(original.profile, runtime="onnx-int8")
    check = Check(original)

    def load(folder: Path) -> M:
        return type(original)(original.name, profile, OnnxRuntime(folder, profile))

    def export(*, fuse: bool) -> M:
        tried: dict[Path, float] = {}
        with tempfile.TemporaryDirectory() as scratch:
            full_precision = Path(scratch, "full-precision.onnx")
            _trace(model, full_precision, fuse=fuse)
            for bit_widths, blockwise in _rounds(full_precision):
                for bits in bit_widths:
                    folder = Path(tempfile.mkdtemp(dir=scratch))
                    shutil.copy(entry / cache.TOKENIZER, folder)
                    _quantise(full_precision, folder / cache.ONNX_MODEL, bits, blockwise)
                    lowest = tried[folder] = check.lowest(load(folder))
                    recipe = f"{bits}-bit weights" + (" in most layers" if blockwise else "")
                    verdict = f"lowest {check.measure} {lowest:.4f}, needs {check.needed:.4f}"
                    report(f"Checked {recipe} against the original: {verdict}")
                if (best := max(tried.values())) >= check.needed:
                    for file in max(tried, key=tried.__getitem__).iterdir():
                        shutil.copyfile(file, entry / file.name)
                    return load(entry)
        raise ExportDiffers(f"its {check.measure} to the original is {best:.4f} on this CPU, below {check.needed:.4f}")

    report("Exporting it to ONNX with int8 weights")
    if fusion.is_possible(model):
        try:
            return export(fuse=True)
        except Exception as error:  # Whatever the cause, the plain graph may not share it.
            report(f"Exporting it again without fused attention ({describe(error)})")
    return export(fuse=False)


def _rounds(full_precision: Path) -> Iterator[tuple[tuple[int, ...], list[str]]]:
    """The bit widths to try, and the layers to quantise in blocks instead."""
    # x86 CPUs without VNNI overflow on 8-bit products, on some texts or on all. 7-bit weights cannot overflow
    # but are coarser, so the better of the two is kept. The slower second round is for models that fail both.
    yield (8, 7), []
    yield (7,), _narrowing_layers(full_precision)


def _quantise(source: Path, target: Path, bits: int, blockwise: list[str]) -> None:
    quantize_dynamic(
        source,
        target,
        per_channel=True,
        reduce_range=bits == 7,
        weight_type=QuantType.QInt8,
        nodes_to_exclude=blockwise,
        # ONNX cannot infer types beyond an operator that only ONNX Runtime knows.
        extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
    )
    quantised = onnx.load(target)
    if blockwise:
        others = [node.name for node in quantised.graph.node if node.name not in blockwise]
        quantiser = MatMulNBitsQuantizer(
            quantised, bits=8, is_symmetric=True, accuracy_level=INT8_INPUTS, nodes_to_exclude=others
        )
        quantiser.process()
        quantised = quantiser.model.model
    onnx.save(
        quantised, target, save_as_external_data=True, location=cache.ONNX_VOCABULARY, size_threshold=MAPPED_BYTES
    )


def _narrowing_layers(path: Path) -> list[str]:
    """The second half of each feed-forward block. In some models, outliers in its inputs spoil a shared scale."""
    graph = onnx.load(path, load_external_data=False).graph
    weights = {tensor.name for tensor in graph.initializer if len(tensor.dims) == 2 and tensor.dims[0] > tensor.dims[1]}
    return [node.name for node in graph.node if node.op_type == "MatMul" and node.input[1] in weights]


def _trace(model: Original, path: Path, *, fuse: bool) -> None:
    # Two lengths, or the trace would take the shortcut for batches without padding.
    texts = ["Short.", "A longer text, so that the short one is padded."]
    example = model.preprocess([("Which?", text) for text in texts] if isinstance(model, CrossEncoder) else texts)
    names = [name for name in INPUTS if name in example]
    pipeline = _Pipeline(model.cpu(), names).eval()
    with fusion.fused(model, pipeline.inputs) if fuse else nullcontext():
        torch.onnx.export(
            pipeline,
            tuple(example[name] for name in names),
            str(path),
            input_names=names,
            output_names=[OUTPUT],
            dynamic_axes={**{name: {0: "texts", 1: "tokens"} for name in names}, OUTPUT: {0: "texts"}},
            opset_version=OPSET,
            dynamo=False,
        )
