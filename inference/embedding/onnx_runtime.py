"""Runs an exported model with ONNX Runtime. Imports neither torch nor transformers."""

from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from inference.embedding import cache
from inference.embedding.model import Pair

OUTPUT = "output"
# Measured: on a CPU these fused operators are slower than their parts.
SLOWER_FUSIONS = ["SkipLayerNormFusion", "BiasGeluFusion"]
ERRORS_ONLY = 3


def _sharing_vocabulary(original: Tokenizer) -> Tokenizer:
    """A copy with settings of its own. A multilingual vocabulary takes 60 MB."""
    copy = Tokenizer(original.model)
    for part in ("normalizer", "pre_tokenizer", "post_processor"):
        setattr(copy, part, getattr(original, part))
    copy.add_tokens([token for _, token in sorted(original.get_added_tokens_decoder().items())])
    return copy


class OnnxRuntime:
    def __init__(self, entry: Path, profile: cache.Profile) -> None:
        self.tokenizer = Tokenizer.from_file(str(entry / cache.TOKENIZER))
        self._tokenizer = _sharing_vocabulary(self.tokenizer)
        self._tokenizer.enable_truncation(profile.window_tokens)
        self._tokenizer.enable_padding(direction=profile.pad_side, pad_id=profile.pad_id)

        options = onnxruntime.SessionOptions()
        # concurrency.py spreads bulk work over the cores. A second thread would make a lone query a tenth quicker, for
        # a third more processor time.
        options.intra_op_num_threads = 1
        # It would keep a plan for each shape of input that it has seen, and texts come in all shapes.
        options.enable_mem_pattern = False
        options.log_severity_level = ERRORS_ONLY
        self._session = onnxruntime.InferenceSession(
            str(entry / cache.ONNX_MODEL),
            options,
            providers=["CPUExecutionProvider"],
            disabled_optimizers=SLOWER_FUSIONS,
        )
        self._inputs = [declared.name for declared in self._session.get_inputs()]

    def encode(self, texts: list[str], prompt: str, *, query: bool) -> np.ndarray:
        return self._run([prompt + text for text in texts])

    def score(self, pairs: list[Pair]) -> np.ndarray:
        return self._run(pairs)

    def _run(self, inputs: list[str] | list[Pair]) -> np.ndarray:
        encodings = self._tokenizer.encode_batch_fast(inputs)
        columns = {
            "input_ids": [encoding.ids for encoding in encodings],
            "attention_mask": [encoding.attention_mask for encoding in encodings],
            "token_type_ids": [encoding.type_ids for encoding in encodings],
        }
        return self._session.run([OUTPUT], {name: np.array(columns[name], np.int64) for name in self._inputs})[0]
