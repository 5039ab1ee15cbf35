"""The work of `fewshot export`: a folder with a classifier's weights, and the code that answers with them.

That code is this library's own, copied. So it has one scorer, and the modules in `CARRIED` must import
neither torch, SciPy nor scikit-learn.
"""

import json
import shutil
import tempfile
from importlib import metadata, resources
from pathlib import Path

import numpy as np

from fewshot_lib.classifier.label_file import check_classifier
from fewshot_lib.errors import UserError
from fewshot_lib.models.pretrained import DEFAULT_ENCODER
from fewshot_lib.user_files.writing import check_folder

PACKAGE = "fewshot_scoring"  # What the copy is called.
CARRIED = {
    "": "errors",
    "data": "lexicon words",
    "models": "tokenizer",
    "user_files": "csv_files csv_output decoding formulas json_files label_cells number_formats rows tables "
    "texts workbooks",
    "classifier": "answer_cells answering calibration language limits mail model model_parts pieces reader "
    "routing scorer",
}
_REQUIRED = "beautifulsoup4 chardet defusedxml numpy onnxruntime openpyxl py3langid quotequail tokenizers"
# `make bench-export` measures how many answers stay the same. E5's close vectors do not survive the rounding.
_HOLD_IN_8_BITS = (DEFAULT_ENCODER,)


def export_folder(
    folder: Path, out: Path, encoder: str | None = None, float32: bool = False, force: bool = False
) -> str:
    """Export the classifier that is saved in `folder`, and return a summary."""
    check_classifier(folder)
    _check_out(out, force)

    from fewshot_lib.classifier.embedder import Embedder
    from fewshot_lib.classifier.estimator import FewShotClassifier
    from fewshot_lib.classifier.export.graph import write_graph
    from fewshot_lib.classifier.model import Model
    from fewshot_lib.classifier.model_parts import take_apart

    classifier = FewShotClassifier.load(folder, encoder=encoder)
    model = classifier._fitted()
    if not isinstance(model, Model):
        raise UserError("a classifier of format 1 cannot be exported; fit it again")
    assert isinstance(model.scorer.embed, Embedder)
    (description, arrays), tokenizer = take_apart(model), model.reader.tokenizer
    description |= {
        "classes": classifier.classes_.tolist(),
        "max_tokens": tokenizer.max_tokens,
        "unknown_id": tokenizer.unknown_id,
    }
    in_8_bits = classifier.encoder_ in _HOLD_IN_8_BITS and not float32
    with tempfile.TemporaryDirectory() as name:  # `out` is touched only once all has gone well.
        draft = Path(name)
        write_graph(model.scorer.embed, draft / "encoder.onnx", in_8_bits)
        tokenizer.backend.save(str(draft / "tokenizer.json"), pretty=False)
        (draft / "classifier.json").write_text(json.dumps(description))
        np.savez(draft / "classifier.npz", **arrays)  # type: ignore[arg-type]
        _copy_code(draft)
        (draft / "requirements.txt").write_text(_requirements())
        shutil.rmtree(out / PACKAGE, ignore_errors=True)
        out.mkdir(parents=True, exist_ok=True)
        for entry in draft.iterdir():
            shutil.move(entry, out / entry.name)
    return (
        f"Exported {out}, with {'8-bit' if in_8_bits else '32-bit'} weights. To use it:\n"
        f"pip install -r {out / 'requirements.txt'}\npython {out / 'predict.py'} FILE.csv"
    )


def _check_out(out: Path, force: bool) -> None:
    if out.is_dir() and any(out.iterdir()):
        if not (out / PACKAGE).is_dir():
            raise UserError(f"{out} holds other files and no export; give --out a new or empty folder")
        if not force:
            raise UserError(f"{out} holds an export; choose another --out, or add --force to replace it")
    check_folder(out)


def _copy_code(out: Path) -> None:
    def copy(source: str, destination: Path) -> None:
        code = (resources.files("fewshot_lib") / source).read_text("utf-8")
        destination.write_text(code.replace("fewshot_lib", PACKAGE), "utf-8")

    copy("classifier/export/predict.py", out / "predict.py")
    for folder, modules in CARRIED.items():
        (out / PACKAGE / folder).mkdir()
        (out / PACKAGE / folder / "__init__.py").touch()
        for module in modules.split():
            copy(str(Path(folder, f"{module}.py")), out / PACKAGE / folder / f"{module}.py")


def _requirements() -> str:
    """The versions that the export was checked with."""
    return "".join(f"{name}=={metadata.version(name)}\n" for name in _REQUIRED.split())
