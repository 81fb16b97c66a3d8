"""A real LLM on loopback: llama.cpp's server from conda-forge, with a SmolLM2 model. Both are fetched on first use.

`python -m tests.real_llm [MODEL]` fetches them, and prints the command that serves the model.
"""

import asyncio
import json
import shlex
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import gguf
import httpx
import rattler
from filelock import FileLock
from huggingface_hub import snapshot_download
from safetensors import safe_open

from testkit.server import free_port

CACHE = Path.home() / ".cache" / "brainkeep" / "test-llm"
SMALLEST_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def command(model, context_tokens, port):
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(CACHE / "lock"):
        program, weights = _llama_server(), _weights(model)
    options = f"--ctx-size {context_tokens} --parallel 1 --host 127.0.0.1 --port {port}"
    # conda-forge's build has no instructions for 16-bit floats. Without them it writes three times as fast.
    full_floats = "--flash-attn off --cache-type-k f32 --cache-type-v f32"
    return [str(program), "--model", str(weights), *options.split(), *full_floats.split()]


def _llama_server():
    prefix = CACHE / "llama.cpp"

    async def install():
        # Told of no GPU, the solver takes the build for the CPU.
        machine = [each for each in rattler.VirtualPackage.detect() if each.into_generic().name.normalized != "__cuda"]
        packages = await rattler.solve(["conda-forge"], ["llama.cpp"], virtual_packages=machine)
        await rattler.install(packages, prefix, show_progress=False)

    if not (prefix / "installed").exists():
        asyncio.run(install())
        (prefix / "installed").touch()
    return prefix / "bin" / "llama-server"


def _weights(model):
    path = CACHE / f"{model.replace('/', '--')}.gguf"
    if not path.exists():
        convert(Path(snapshot_download(model, allow_patterns=["*.json", "*.safetensors"])), path.with_suffix(".part"))
        path.with_suffix(".part").rename(path)
    return path


def convert(folder, path):
    """A SmolLM2 checkpoint to GGUF at 8 bits. conda-forge's llama.cpp comes without its converter."""
    config = json.loads((folder / "config.json").read_text())
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    _add_tokenizer(writer, folder)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    with safe_open(folder / "model.safetensors", "pt") as tensors:
        for name in tensors.offset_keys():
            values = tensors.get_tensor(name).float().numpy()
            if count := heads.get(name.split(".")[-2]):
                # llama.cpp rotates neighbouring rows of a head, where transformers pairs its two halves.
                values = values.reshape(count, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
            kind = gguf.GGMLQuantizationType["Q8_0" if values.ndim == 2 else "F32"]
            writer.add_tensor(names.get_name(name, [".weight"]), gguf.quantize(values, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_tokenizer(writer, folder):
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    vocabulary, special = tokenizer["model"]["vocab"], {each["content"] for each in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if each in special else gguf.TokenType.NORMAL for each in tokens])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


@contextmanager
def running_real_llm(log, context_tokens):
    """Yields the chat-completions URL."""
    port = free_port()
    # Threads that spin while they wait would crawl beside the other tests.
    arguments = [*command(SMALLEST_MODEL, context_tokens, port), "--threads", "1"]
    with log.open("w") as output, subprocess.Popen(arguments, stdout=output, stderr=output) as server:
        try:
            while not _is_ready(port):
                assert server.poll() is None, log.read_text()
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/v1/chat/completions"
        finally:
            server.kill()


def _is_ready(port):
    with suppress(httpx.TransportError):
        return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
    return False


if __name__ == "__main__":
    print(shlex.join(command(sys.argv[1] if sys.argv[1:] else SMALLEST_MODEL, 8192, 8080)))
