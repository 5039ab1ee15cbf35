"""`make bench-classifier`: `FewShotClassifier` with all the labels of a corpus at once.

Settings were chosen with `--part valid`. Each measurement is kept in the cache under the classifier's source,
so a stopped run resumes.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

import fewshot_lib.classifier
from fewshot_lib.classifier import FewShotClassifier, suggest
from fewshot_lib.classifier.answering import in_batches
from fewshot_lib.classifier.calibration_fitting import calibration_error, reliability
from fewshot_lib.classifier.examples import make_task
from fewshot_lib.classifier.limits import Caution
from fewshot_lib.data.corpora import load_manifest
from fewshot_lib.data.sources import reuters
from fewshot_lib.data.sources.fixed_labels import INTENTS, read_part
from fewshot_lib.experiments.records import published_dir
from fewshot_lib.hardware import processor
from fewshot_lib.models.pretrained import DEFAULT_ENCODER, LARGER_ENCODER
from fewshot_lib.storage import atomic, cache_dir, digest, file_digest

PRECISION = 0.95
RANDOM_DRAWS = 3
INBOX_ROWS = 10_000


def percent(share):
    return round(100 * float(share), 2)


def judge(classifier, texts, labels):
    """Accuracy, calibration and routing. The texts are encoded once."""
    answers = classifier._answers(texts, PRECISION)
    probabilities = np.array([answer.probabilities for answer in answers])
    right = classifier.decide(probabilities) == np.array(labels)
    accepted = np.array([answer.accepted for answer in answers])
    return {
        "texts": len(texts),
        "labels": len(classifier.classes_),
        "accuracy": percent(right.mean()),
        "calibration_error": percent(calibration_error(probabilities.max(axis=1), right)),
        "reliability": reliability(probabilities.max(axis=1), right).round(4).tolist(),
        "unreadable": sum(not answer.readable for answer in answers),
        "routed": percent(accepted.mean()),
        "routed_right": percent(right[accepted].mean()) if accepted.any() else None,
    }


def accuracy_alone(encoder, examples, queries, names=None):
    """The accuracy of `fit`, without the folds that calibrate it, which change no answer."""
    task = make_task(*examples, names, "auto")
    trainer = FewShotClassifier(encoder)._trainer(task, [])
    scorer = trainer.scorer(without=np.empty(0, int))
    outputs = [scorer.outputs(trainer.reader.read(batch)) for batch in in_batches(queries[0])]
    columns = np.concatenate([each.raw.argmax(axis=1) for each in outputs])
    return percent(np.mean(task.classes[columns] == np.array(queries[1])))


def default(corpus, part):
    classifier = FewShotClassifier().fit(*read_part(corpus, "train_5"))
    result = judge(classifier, *read_part(corpus, part))
    if corpus == "clinc150":
        strays, requests = read_part(corpus, f"oos/{part}")[0][::10], read_part(corpus, part)[0][::5]
        routed = classifier.route(strays + requests, PRECISION)[: len(strays)]  # A tenth of the rows.
        result["out_of_scope_left_empty"] = percent(np.mean([label is None for label in routed]))
    return result


def frozen(corpus, part):
    return judge(
        FewShotClassifier(fine_tune=False).fit(*read_part(corpus, "train_5")), *read_part(corpus, part)
    )


def larger(corpus, part):
    return {"accuracy": accuracy_alone(LARGER_ENCODER, read_part(corpus, "train_5"), read_part(corpus, part))}


def names(corpus, part):
    inbox, labels = read_part(corpus, "train")
    listed, queries = sorted(set(labels)), read_part(corpus, part)
    return {
        "alone": judge(FewShotClassifier().fit(labels=listed), *queries),
        "with_inbox": judge(FewShotClassifier().fit(labels=listed, unlabelled=inbox), *queries),
    }


def suggested(corpus, part):
    """Two rows a label, from the whole training set. Every classifier is told all the labels' names."""
    inbox, labels = read_part(corpus, "train")
    listed, rng = sorted(set(labels)), np.random.default_rng(0)

    def outcome(rows):
        examples = [inbox[row] for row in rows], [labels[row] for row in rows]
        accuracy = accuracy_alone(DEFAULT_ENCODER, examples, read_part(corpus, part), listed)
        return {"accuracy": accuracy, "labels_met": len(set(examples[1]))}

    count = 2 * len(listed)
    draws = [rng.choice(len(inbox), count, replace=False) for _ in range(RANDOM_DRAWS)]
    return {"rows": count, "suggested": outcome(suggest(inbox, count)), "random": [outcome(d) for d in draws]}


def longer_texts(_corpus, _part):
    """Reuters stories of one topic: 5 examples of each and up to 40 queries. No choice saw these topics."""
    seen, stories = set(load_manifest("minireuters").labels["validation"]), defaultdict(set)
    for story in reuters.read():
        if len(story.labels) == 1 and story.labels[0] not in seen:
            stories[story.labels[0]].add(story.text)
    rng, examples, queries = np.random.default_rng(0), [], []
    for topic in sorted(topic for topic in stories if len(stories[topic]) >= 20):
        texts = sorted(stories[topic])
        drawn = [(texts[i], topic) for i in rng.permutation(len(texts))[:45]]
        examples, queries = examples + drawn[:5], queries + drawn[5:]
    result = judge(FewShotClassifier().fit(*zip(*examples, strict=True)), *zip(*queries, strict=True))
    return result | {"mean_words": round(float(np.mean([len(text.split()) for text, _ in queries])))}


def cost_of(*arguments):
    """Of a `fewshot` command in a process of its own, imports included."""
    code = "import sys; from fewshot_lib.cli import main; sys.exit(main())"
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-c", code, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return {"seconds": round(time.perf_counter() - start, 1), "megabytes": usage.ru_maxrss // 1024}


def costs(corpus, _part):
    """The inbox is the three corpora's training texts, numbered so that they all differ."""
    pool = [text for name in INTENTS for text in read_part(name, "train")[0]]
    inbox = pd.DataFrame(
        {
            "id": range(INBOX_ROWS),
            "text": [f"{pool[i % len(pool)]} {i // len(pool)}" for i in range(INBOX_ROWS)],
        }
    )
    texts, labels = read_part(corpus, "train_5")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        examples, rows, saved, out = (folder / n for n in ("examples.csv", "inbox.csv", "saved", "out.xlsx"))
        pd.DataFrame({"text": texts, "label": labels}).to_csv(examples, index=False)
        inbox.to_csv(rows, index=False)
        return {
            "rows": INBOX_ROWS,
            "machine": f"{processor()}, {os.cpu_count()} cores",
            "fit_frozen": cost_of("fit", examples, "--out", saved, "--no-fine-tune"),
            "fit": cost_of("fit", examples, "--out", saved),
            "suggest": cost_of("suggest", rows, "--count", 150, "--model", saved),
            "predict": cost_of(
                "predict", saved, rows, "--keep-columns", "--precision", PRECISION, "--out", out
            ),
        }


STUDIES = {
    "default": (default, INTENTS),
    "frozen": (frozen, INTENTS),
    "larger": (larger, INTENTS),
    "names": (names, INTENTS),
    "suggested": (suggested, INTENTS),
    "longer_texts": (longer_texts, ["reuters"]),
    "costs": (costs, ["banking77"]),
}


def measure(study, corpus, part):
    source = [file_digest(path) for path in sorted(Path(fewshot_lib.classifier.__file__).parent.glob("*.py"))]
    path = cache_dir("own-labels") / f"{digest([study, corpus, part, source])}.json"
    if not path.exists():
        result = STUDIES[study][0](corpus, part)
        with atomic(path) as draft:
            draft.write_text(json.dumps(result))
    result = json.loads(path.read_text())
    print(study, corpus, {name: value for name, value in result.items() if name != "reliability"}, flush=True)
    return result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=STUDIES, default=list(STUDIES))
    parser.add_argument("--part", choices=["valid", "test"], default="test")
    parser.add_argument("--record", action="store_true", help="store the figures for the book's chapter")
    arguments = parser.parse_args()
    if arguments.record and arguments.part != "test":
        parser.error("the record is of the test part")
    warnings.simplefilter("ignore", Caution)
    results = {
        study: {corpus: measure(study, corpus, arguments.part) for corpus in STUDIES[study][1]}
        for study in arguments.only
    }
    if arguments.record:
        path = published_dir() / "classifier.json"  # With --only, the other studies stay as they are.
        path.write_text(json.dumps(json.loads(path.read_bytes()) | results) + "\n")


if __name__ == "__main__":
    main()
