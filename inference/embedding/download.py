"""Model download: fetches a model's files from the Hugging Face hub into the hub's usual cache."""

from collections.abc import Callable
from pathlib import Path, PurePosixPath

from huggingface_hub import HfApi, hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import HfHubHTTPError, HFValidationError

from inference.embedding.errors import ModelUnavailable, describe

# The listing is a few kilobytes. A hub that has not answered by then counts as unreachable.
HUB_TIMEOUT_SECONDS = 8
# Repositories hold the same weights for many frameworks; only settings, vocabularies and torch weights are needed.
SETTINGS_SUFFIXES = (".json", ".txt", ".model", ".codes", ".jinja")
OTHER_FRAMEWORKS = ("onnx/", "openvino/", "coreml/")
MEGABYTE = 1_000_000


def fetch(repository: str, report: Callable[[str], None]) -> Path:
    """The folder with the model's files. An earlier download is used if it is whole, or if the hub is away."""
    earlier = _earlier_download(repository)
    try:
        listing = HfApi().model_info(repository, files_metadata=True, timeout=HUB_TIMEOUT_SECONDS)
    except Exception as error:  # The hub's client lets the errors of its HTTP library through, whichever that is.
        if earlier:
            return earlier
        raise ModelUnavailable(_explain(error)) from error

    sizes = _needed({file.rfilename: file.size for file in listing.siblings or ()})
    if earlier and all(_is_whole(earlier / name, size) for name, size in sizes.items()):
        return earlier
    for name, size in sizes.items():
        if name.endswith((".safetensors", ".bin")):
            report(f"Downloading {repository}: {name}" + (f" ({size / MEGABYTE:.0f} MB)" if size else ""))
        if not _is_whole(Path(hf_hub_download(repository, name)), size):
            hf_hub_download(repository, name, force_download=True)
    if folder := _earlier_download(repository):
        return folder
    raise ModelUnavailable("its repository holds no modules.json or config.json")


def _earlier_download(repository: str) -> Path | None:
    for name in ("modules.json", "config.json"):
        try:
            path = try_to_load_from_cache(repository, name)
        except HFValidationError:
            return None
        if isinstance(path, str):
            return Path(path).parent
    return None


def _needed(sizes: dict[str, int | None]) -> dict[str, int | None]:
    names = [name for name in sizes if not name.startswith(OTHER_FRAMEWORKS)]
    safe = [name for name in names if name.endswith(".safetensors")]
    covered = {PurePosixPath(name).parent for name in safe}
    pickled = [name for name in names if name.endswith(".bin") and PurePosixPath(name).parent not in covered]
    if not safe and not pickled:
        raise ModelUnavailable("its repository holds no weights that sentence-transformers can read")
    # Weights come last, so that an interrupted download cannot pass for a model with other settings.
    return {name: sizes[name] for name in [*(n for n in names if n.endswith(SETTINGS_SUFFIXES)), *safe, *pickled]}


def _is_whole(path: Path, size: int | None) -> bool:
    return path.is_file() and size in (None, path.stat().st_size)


def _explain(error: Exception) -> str:
    if isinstance(error, HFValidationError):
        return "that is neither a folder nor a name like intfloat/e5-small-v2"
    if isinstance(error, HfHubHTTPError) and error.response.status_code in (401, 403, 404):
        return f"the model hub has no such model, or does not give access to it (HTTP {error.response.status_code})"
    return f"it is not downloaded yet, and the model hub cannot be reached ({describe(error)})"
