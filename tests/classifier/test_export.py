import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from made_up_examples import LABELS, NEW, TEXTS
from tiny_encoder import write_encoder

from fewshot_lib.classifier import FewShotClassifier
from fewshot_lib.cli import main
from fewshot_lib.models.pretrained import DEFAULT_ENCODER

QUERIES = [
    *NEW,
    *TEXTS,
    "=1+1",
    "",
    "😀😀",
    "Das Wetter wird morgen wieder schöner",
    "Snow fell. A goal! " * 60,
]
# A module that is None cannot be imported.
WITHOUT_US = """
import runpy, sys
sys.modules.update(dict.fromkeys(["torch", "fewshot_lib", "transformers", "scipy", "sklearn", "pandas"]))
sys.path.insert(0, sys.argv[1])
"""


def alone(folder, code, *arguments):
    command = [sys.executable, "-I", "-c", WITHOUT_US + code, str(folder), *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout


def export(classifier, folder):
    classifier.save(folder / "saved")
    assert main(["export", str(folder / "saved"), "--out", str(folder / "out")]) == 0
    return folder / "out"


def test_tuned_weights_several_labels_and_long_texts_give_the_table_of_predict(tmp_path, capsys):
    encoder = write_encoder(tmp_path / "encoder", prompt="query: ")
    labels = [[label] for label in LABELS[:-1]] + [["cooking", "sport"]]
    out = export(FewShotClassifier(encoder, fine_tune=True).fit(TEXTS, labels), tmp_path)
    with (tmp_path / "new.csv").open("w", encoding="utf-16", newline="") as file:
        csv.writer(file).writerows([["id", "text"], *enumerate(QUERIES)])
    as_script = "sys.argv[:2] = ['predict']; runpy.run_module('predict', run_name='__main__')"
    for flags in ([], ["--precision", "0.05"]):
        capsys.readouterr()
        assert main(["predict", str(tmp_path / "saved"), str(tmp_path / "new.csv"), *flags]) == 0
        ours = list(csv.reader(capsys.readouterr().out.splitlines()))
        theirs = list(csv.reader(alone(out, as_script, str(tmp_path / "new.csv"), *flags).splitlines()))
        assert [row[:2] for row in theirs] == [row[:2] for row in ours]
        scores = [[float(row[2] or 0) for row in table[1:]] for table in (ours, theirs)]
        np.testing.assert_allclose(*scores, atol=2e-3)
    assert not any(TEXTS[0].encode() in path.read_bytes() for path in out.rglob("*.*"))


@pytest.mark.filterwarnings("ignore::fewshot_lib.classifier.limits.Caution")
def test_8_bit_weights_keep_the_answers_and_the_module_can_be_imported(tmp_path, capsys):
    classifier = FewShotClassifier(DEFAULT_ENCODER).fit(TEXTS, LABELS)
    out, texts = export(classifier, tmp_path), [*NEW, "😀😀", "Das Wetter wird morgen wieder schöner"]
    assert (out / "encoder.onnx").stat().st_size < 65e6  # In 32 bits it has 90 MB.
    code = f"""
import json, predict
c = predict.Classifier()
print(json.dumps([c.route({texts!a}, 0.3), c.route({texts!a}, 0.99), c.predict_proba({NEW!a}).tolist()]))"""
    routed, none, probabilities = json.loads(alone(out, code))
    assert routed == classifier.route(texts, 0.3) and routed[0] and none == [None] * 5
    np.testing.assert_allclose(probabilities, classifier.predict_proba(NEW), atol=0.03)

    assert main(["export", str(tmp_path / "saved"), "--out", str(out)]) == 2
    assert "--force" in capsys.readouterr().err


def test_other_files_and_format_1_are_refused(tmp_path, capsys):
    saved = str(Path(__file__).parent / "format-1")
    assert main(["export", saved, "--out", str(tmp_path / "out")]) == 2
    assert "fit it again" in capsys.readouterr().err and not (tmp_path / "out").exists()
    (tmp_path / "predict.py").write_text("mine")
    assert main(["export", saved, "--out", str(tmp_path), "--force"]) == 2
    assert "other files" in capsys.readouterr().err
