"""What the page needs to run MiniLM. All of it is other people's, and pinned by version and hash."""

import hashlib
import shutil
from pathlib import Path

from fewshot_lib.data.npm import Package, unpack
from fewshot_lib.errors import UserError
from fewshot_lib.models.hub import check_hub

RUNTIME = Package(
    "onnxruntime-web", "1.31.1", "bdccdb9fbb9ab537247c0c734e9b1d2b1b338b4f2a09faa58f0dc1cfa27c312c"
)
TOKENIZERS = Package(
    "@huggingface/tokenizers", "0.2.0", "2800014c83b8186b2e4210c20672f1fb65a12cef85d7e95e0f2003e022611b4a"
)
MODEL = "Xenova/all-MiniLM-L6-v2"  # The library's default encoder, converted to ONNX.
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
MODEL_FILES = {
    "onnx/model_quantized.onnx": "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
    "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    "tokenizer_config.json": "9261e7d79b44c8195c1cada2b453e55b00aeb81e907a6664974b4d7776172ab3",
}


def write_encoder_files(folder: Path) -> None:
    """The model and the tokenizer share the Apache licence, whose text goes with them."""
    runtime = {  # Some servers do not know that `.mjs` is JavaScript.
        "dist/ort.wasm.bundle.min.mjs": folder / "onnxruntime.js",
        "dist/ort-wasm-simd-threaded.wasm": folder / "onnxruntime.wasm",
    }
    unpack(RUNTIME, runtime)
    unpack(
        TOKENIZERS,
        {"dist/tokenizers.min.mjs": folder / "tokenizers.js", "LICENSE": folder / "Apache-2.0.txt"},
    )
    for name, sha256 in MODEL_FILES.items():
        shutil.copyfile(_model_file(name, sha256), folder / Path(name).name)


def _model_file(name: str, sha256: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if not try_to_load_from_cache(MODEL, name, revision=REVISION):
        check_hub(MODEL)
    try:
        path = Path(hf_hub_download(MODEL, name, revision=REVISION))
    except OSError as error:
        raise UserError(f"cannot download {name} of {MODEL} ({str(error).splitlines()[0]})") from error
    if hashlib.sha256(path.read_bytes()).hexdigest() != sha256:
        raise UserError(f"{path.resolve()} has the wrong hash, so it is cut off or changed; delete it")
    return path
