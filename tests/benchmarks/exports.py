"""`make bench-export`: an exported classifier beside the saved one, and beside sentence-transformers.

Times are of the processor, on one thread. Each ratio's two times come from one run.
"""

import argparse
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from time import process_time
from unittest import mock

import numpy as np
from draws import even_draw, percent
from sentence_transformers import SentenceTransformer

from fewshot_lib.classifier import FewShotClassifier
from fewshot_lib.classifier.export import folder as exporting
from fewshot_lib.classifier.limits import Caution
from fewshot_lib.data.sources.fixed_labels import read_part
from fewshot_lib.experiments.records import published_dir
from fewshot_lib.hardware import one_thread, processor
from fewshot_lib.models.pretrained import PROMPTS, REVISIONS

TASKS = {"banking77": 5, "emotion": 8, "rus_Cyrl": 8}  # Examples a label. Each task gets another encoder.
QUERIES = 500
ONE_THREAD = {"OMP_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}


def timed(function, texts):
    """Its result, and its rows a second after a warm-up."""
    function(texts[:8])
    start = process_time()
    return function(texts), round(len(texts) / (process_time() - start), 1)


def cold_start(*command):
    """The processor seconds of a whole process."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | ONE_THREAD)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return round(usage.ru_utime + usage.ru_stime, 2)


def imported(out):
    sys.path.insert(0, str(out))
    spec = importlib.util.spec_from_file_location("predict", out / "predict.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.Classifier(out, threads=1)


def environment(out, folder):
    """A Python that has only the export's requirements, and their size in megabytes."""
    python = folder / "venv/bin/python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "venv"], check=True)
        install = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet"]
        subprocess.run([*install, "-r", out / "requirements.txt"], check=True)
    files = [path for path in (folder / "venv/lib").rglob("*") if path.is_file()]
    return python, round(sum(path.stat().st_size for path in files) / 1e6)


def measure(corpus, folder):
    classifier = FewShotClassifier().fit(*even_draw(corpus, TASKS[corpus], 0))
    name, saved = classifier.encoder_, folder / corpus
    classifier.save(saved)
    texts = read_part(corpus, "test")[0]
    texts = [texts[i] for i in np.random.default_rng(0).permutation(len(texts))[:QUERIES]]
    ours, our_rate = timed(classifier.predict_proba, texts)
    result = {"corpus": corpus, "encoder": name.split("/")[1], "rows": len(texts), "library": our_rate}
    result["default_bits"] = 8 if name in exporting._HOLD_IN_8_BITS else 32
    for bits in (8, 32):
        out = folder / f"{corpus}-{bits}"
        with mock.patch.object(exporting, "_HOLD_IN_8_BITS", [name]):
            exporting.export_folder(saved, out, float32=bits == 32)
        theirs, rate = timed(imported(out).predict_proba, texts)
        result[str(bits)] = {"same": percent(np.mean(theirs.argmax(1) == ours.argmax(1))), "rate": rate}
    peer = SentenceTransformer(name, device="cpu", revision=REVISIONS[name])
    _, result["sentence_transformers"] = timed(lambda own: peer.encode(own, prompt=PROMPTS.get(name)), texts)
    out, row = folder / f"{corpus}-{result['default_bits']}", folder / "row.jsonl"
    row.write_text(json.dumps({"text": texts[0]}))
    python, result["megabytes"] = environment(out, folder)
    fewshot = [sys.executable, "-c", "from fewshot_lib.cli import main; main()"]
    cold_start(python, out / "predict.py", row)  # The first start compiles its modules.
    result["cold_export"] = cold_start(python, out / "predict.py", row)
    result["cold_library"] = cold_start(*fewshot, "predict", saved, row)
    print(result, flush=True)
    return result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", action="store_true", help="store the figures for the book's chapter")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", Caution)
    os.environ.update(ONE_THREAD)
    with tempfile.TemporaryDirectory() as folder, one_thread():
        tasks = [measure(corpus, Path(folder)) for corpus in TASKS]
    if arguments.record:
        content = {"format": 1, "machine": processor(), "tasks": tasks}
        (published_dir() / "export.json").write_text(json.dumps(content) + "\n")


if __name__ == "__main__":
    main()
