"""The model cache: where a prepared model lies on disk, what is known about it, and whether it is intact."""

import hashlib
import json
import os
import platform
import re
from dataclasses import asdict, dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any, Literal

# Raise this when an entry's files, the prompts or the sample texts change, so that old entries are not used.
FORMAT = 4

MANIFEST = "manifest.json"
TOKENIZER = "tokenizer.json"
ONNX_MODEL = "model.onnx"
# Beside it. ONNX Runtime maps this file, so processes share it, and read only the rows of the words that they meet.
ONNX_VOCABULARY = "vocabulary.bin"
TORCH_MODEL = "model"

ADAPTER = Path(__file__).with_name("adapter.safetensors")

Kind = Literal["embedder", "reranker", "judge"]


@dataclass(frozen=True)
class Profile:
    """What preparing a model found out."""

    runtime: Literal["onnx-int8", "torch"]
    dimensions: int
    window_tokens: int
    query_prompt: str
    passage_prompt: str
    pad_id: int
    pad_side: str
    noise_mean: float = 0.0
    noise_spread: float = 1.0
    # The fields of a Calibration.
    calibration: dict[str, Any] = field(default_factory=dict)
    # Of a reranker.
    score_range: float = 1.0
    fallback_reason: str = ""
    # See `weights_digest`. Empty where it is not known.
    weights: str = ""


def entry_for(cache_folder: Path, source: str | Path, runtime: str, kind: Kind = "embedder") -> Path:
    """The folder for this model on this machine. Whatever could change the export's verdict is in its name."""
    key: list[object] = [FORMAT, kind, str(source), runtime, _cpu(), metadata.version("onnxruntime")]
    if runtime == "auto":
        # Only torch can say whether a GPU is usable, and it takes seconds to import. These change when its answer does.
        key += [Path("/dev/nvidiactl").exists(), os.environ.get("CUDA_VISIBLE_DEVICES"), metadata.version("torch")]
    if kind == "judge":
        key += [_digest(ADAPTER)]
    if isinstance(source, Path):
        key += [{str(path): _stamp(path) for path in _files(source)}]
    label = re.sub(r"[^A-Za-z0-9-]+", "-", Path(source).name)[:60]
    return cache_folder / "embedding" / f"{label}-{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}"


def weights_digest(folder: Path) -> str:
    """What tells a retrained model from the one that had its name before."""
    files = _files(folder)
    weights = [path for path in files if path.suffix == ".safetensors"] or [p for p in files if p.suffix == ".bin"]
    return hashlib.sha256("".join(map(_digest, weights)).encode()).hexdigest() if weights else ""


def write(entry: Path, profile: Profile) -> None:
    files = {str(path.relative_to(entry)): {"stamp": _stamp(path), "sha256": _digest(path)} for path in _files(entry)}
    (entry / MANIFEST).write_text(json.dumps({"profile": asdict(profile), "files": files}, indent=2))


def read(entry: Path) -> Profile | None:
    """None if the entry is missing or damaged. Only files that were touched since are read in full."""
    try:
        manifest = json.loads((entry / MANIFEST).read_text())
        intact = all(
            _stamp(entry / name) == file["stamp"] or _digest(entry / name) == file["sha256"]
            for name, file in manifest["files"].items()
        )
        return Profile(**manifest["profile"]) if intact else None
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return None


def _files(folder: Path) -> list[Path]:
    # A model's folder is often a git clone, whose hidden files change on their own.
    visible = (path for path in folder.rglob("*") if not any(p.startswith(".") for p in path.relative_to(folder).parts))
    return sorted(path for path in visible if path.is_file())


def _stamp(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _cpu() -> str:
    """The instruction sets decide which int8 kernels run, and some of those overflow."""
    try:
        with Path("/proc/cpuinfo").open() as lines:
            features = next((line for line in lines if line.startswith(("flags", "Features"))), "")
    except OSError:
        features = platform.processor()
    return f"{platform.machine()} {features}"
