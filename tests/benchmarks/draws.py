"""`make bench-draws`: the classifier over ten draws of the examples for each case.

It measures accuracy, calibration, and whether `route` keeps its promise. Settings were chosen with
`--part valid`. What each fit answered is kept in the cache under the classifier's source, so a stopped run
resumes, and several processes can share the work with `--only`.
"""

import argparse
import json
import pickle
import warnings
from copy import copy
from functools import cache, partial
from pathlib import Path

import numpy as np
from sklearn.metrics import matthews_corrcoef

import fewshot_lib.classifier
from fewshot_lib.classifier import FewShotClassifier, suggest
from fewshot_lib.classifier.calibration_fitting import calibration_error
from fewshot_lib.classifier.limits import Caution
from fewshot_lib.classifier.routing import answer_columns
from fewshot_lib.data.sources.fixed_labels import HINT3, INTENTS, NO_LABEL, SETFIT, SIB_200, read_part
from fewshot_lib.data.sources.reuters import headlines
from fewshot_lib.experiments.records import published_dir
from fewshot_lib.hardware import one_thread
from fewshot_lib.models.sentence import SentenceEncoder
from fewshot_lib.storage import atomic, cache_dir, digest, file_digest

DRAWS = 10
PRECISIONS = (0.9, 0.95)
INTENT_QUERIES = 1_000  # Each draw trains the encoder again, so no encoding can be kept.
ROWS_OF_A_LABEL = 50  # A label's precision is read only if this many rows were given it.
TOPICS = ("earn", "acq", "crude", "trade", "money-fx", "interest", "ship", "sugar")
FLAGS = {
    "": {},
    "--no-label-names": {"label_names": False},
    "--no-fine-tune": {"fine_tune": False},
    "--no-fine-tune --no-label-names": {"fine_tune": False, "label_names": False},
}
MEMORY = {}


def remembering(encode):
    """Encode a piece once for each set of weights. That changes only the time."""

    def remembered(encoder, pieces):
        memory = (
            vars(encoder).setdefault("memory", {}) if encoder.tuned else MEMORY.setdefault(encoder.name, {})
        )
        new = [piece for piece in pieces if piece not in memory]
        memory.update(zip(new, encode(encoder, new), strict=True))
        return [memory[piece] for piece in pieces]

    return remembered


def take(rows, positions):
    return [[column[i] for i in positions] for column in rows]


def even_draw(corpus, each, draw):
    """`each` examples of every label, or all that it has."""
    rows, rng = read_part(corpus, "train"), np.random.default_rng(draw)
    labels = np.array(rows[1])
    return take(
        rows, [i for own in np.unique(labels) for i in rng.permutation(np.flatnonzero(labels == own))[:each]]
    )


def outcome(classifier, texts, labels):
    """All that the scores are computed from. A label of None fits no class."""
    model = classifier._fitted()
    parts = [model.assess(texts[start : start + 256]) for start in range(0, len(texts), 256)]
    return {
        "encoder": classifier.encoder_,
        "kind": model.kind,
        "evidence": model.evidence,
        "probabilities": np.concatenate([part.probabilities for part in parts]),
        "nearness": np.concatenate([part.outputs.nearness for part in parts]),
        "readable": ~np.concatenate([part.unreadable for part in parts]),
        "true": np.array(labels, object)[:, None] == classifier.classes_.astype(object),
    }


# Each case returns an outcome for each part that it has.


def even(corpus, each, flags, part, draw):
    classifier = FewShotClassifier(**FLAGS[flags]).fit(*even_draw(corpus, each, draw))
    if corpus not in INTENTS:
        return {part: outcome(classifier, *read_part(corpus, part))}
    outcomes = {}
    for name in ("valid", "test"):  # These fits are slow, so they serve both parts.
        rows = read_part(corpus, name)
        chosen = np.random.default_rng(draw).permutation(len(rows[0]))[:INTENT_QUERIES]
        outcomes[name] = outcome(classifier, *take(rows, chosen))
    return outcomes


def tuned(*arguments):
    return even(*arguments)


def random_rows(corpus, each, flags, part, draw):
    """As many examples in all, drawn at random from a corpus whose labels are uneven."""
    rows = read_part(corpus, "train")
    chosen = np.random.default_rng(draw).permutation(len(rows[0]))[: each * len(set(rows[1]))]
    classifier = FewShotClassifier(**FLAGS[flags]).fit(*take(rows, chosen), labels=sorted(set(rows[1])))
    return {part: outcome(classifier, *read_part(corpus, part))}


@cache
def uneven_inbox(corpus):
    """AG News with labels of 60, 25, 10 and 5%, or Reuters headlines as they come, some on no topic."""
    if corpus == "ag-news":
        rows = read_part(corpus, "train")
        sizes = {"Business": 1200, "World": 500, "Sci/Tech": 200, "Sports": 100}
        return take(
            rows, [i for own, size in sizes.items() for i in np.flatnonzero(np.array(rows[1]) == own)[:size]]
        )
    topic_of = {story.text: story.labels[0] for story in headlines() if len(story.labels) == 1}
    texts = sorted(topic_of, key=digest)[:3000]
    return texts, [topic_of[text] if topic_of[text] in TOPICS else None for text in texts]


def as_given(rows):
    texts, labels = rows
    return texts, [label or [] for label in labels]


def readme_loop(corpus, each, flags, part, draw):
    """Of 90% of the inbox, fit on 100 suggested rows, calibrate on 200 random ones, and route the rest."""
    whole = uneven_inbox(corpus)
    inbox = take(whole, np.random.default_rng(draw).permutation(len(whole[0]))[: len(whole[0]) * 9 // 10])
    examples = suggest(inbox[0], 100)
    classifier = FewShotClassifier().fit(*as_given(take(inbox, examples)), picked=[True] * 100)
    others = np.setdiff1d(range(len(inbox[0])), examples)
    sample = np.random.default_rng(draw).permutation(others)[:200]
    classifier.evaluate(*as_given(take(inbox, sample)), calibrate=True)
    return {part: outcome(classifier, *take(inbox, np.setdiff1d(others, sample)))}


@cache
def chatbot(corpus):
    return FewShotClassifier().fit(*read_part(corpus, "train"))


def messages(corpus):
    """Of a chatbot's users. Most fit no label."""
    texts, labels = read_part(corpus, "test")
    return texts, [None if label == NO_LABEL else label for label in labels]


def uncalibrated(corpus, each, flags, part, draw):
    """The only evidence is the examples that the chatbot's makers wrote, which are no fair sample."""
    return {part: outcome(chatbot(corpus), *messages(corpus))}


def calibrated(corpus, each, flags, part, draw):
    rows, classifier = messages(corpus), copy(chatbot(corpus))
    order = np.random.default_rng(draw).permutation(len(rows[0]))
    classifier.evaluate(*as_given(take(rows, order[:200])), calibrate=True)
    return {part: outcome(classifier, *take(rows, order[200:]))}


# With 64 examples a label the default trains the encoder, which would take these cases half a day. So they
# keep it frozen, and `tuned` shows on a few draws what that leaves out.
CASES = [
    *((even, corpus, 5, "") for corpus in INTENTS),
    *((even, corpus, 8, flags) for corpus in SETFIT | SIB_200 for flags in list(FLAGS)[:2]),
    *((even, corpus, 64, flags) for corpus in SETFIT | SIB_200 for flags in list(FLAGS)[2:]),
    *((tuned, corpus, 64, "") for corpus in ("emotion", "deu_Latn")),
    *((random_rows, corpus, 8, "") for corpus in ("emotion", "counterfactual")),
    *((random_rows, corpus, 64, "--no-fine-tune") for corpus in ("emotion", "counterfactual")),
    *((readme_loop, corpus, None, "") for corpus in ("ag-news", "reuters")),
    *((case, corpus, None, "") for corpus in HINT3 for case in (uncalibrated, calibrated)),
]


def percent(share):
    return round(100 * float(share), 2)


def scores(encoder, kind, evidence, probabilities, nearness, readable, true):
    """An answer of "none of these" gives no label, so it is not among the routed rows."""
    chosen, confidence = kind.choose(probabilities), kind.confidence(probabilities)
    right = (chosen == true).all(axis=1)
    result = {
        "encoder": encoder.split("/")[1],
        "rows": len(true),
        "unreadable": int((~readable).sum()),
        "accuracy": percent((right & readable).mean()),
        "mcc": percent(matthews_corrcoef(true.argmax(axis=1), chosen.argmax(axis=1))),
        "calibration_error": percent(calibration_error(confidence, right)),
        "routes": [],
    }
    for precision in PRECISIONS:
        accepted = evidence.accepts(
            evidence.cuts(precision), confidence, answer_columns(chosen, evidence.sizes), nearness
        )
        routed = accepted & readable & chosen.any(axis=1)
        labels = [right[own].mean() for own in chosen.T & routed if own.sum() >= ROWS_OF_A_LABEL]
        worst = percent(min(labels)) if labels else None
        result["routes"].append([precision, int(routed.sum()), int(right[routed].sum()), worst])
    return result


@cache
def source():
    """Of what is fitted. The cuts are found afresh each time."""
    files = sorted(Path(fewshot_lib.classifier.__file__).parent.glob("*.py"))
    return [file_digest(path) for path in files if path.name != "routing.py"]


def measure(case, corpus, each, flags, part, draw):
    def path(own):
        return (
            cache_dir("draws") / f"{digest([case.__name__, corpus, each, flags, own, draw, source()])}.pickle"
        )

    if not path(part).exists():
        for own, found in case(corpus, each, flags, part, draw).items():
            with atomic(path(own)) as draft:
                draft.write_bytes(pickle.dumps(found))
    about = {"case": case.__name__, "corpus": corpus, "each": each, "flags": flags, "draw": draw}
    return about | scores(**pickle.loads(path(part).read_bytes()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", metavar="CORPUS", help="default: all")
    parser.add_argument("--part", choices=["valid", "test"], default="test")
    parser.add_argument("--record", action="store_true", help="store the figures for the book's chapters")
    arguments = parser.parse_args()
    if arguments.record and (arguments.part != "test" or arguments.only):
        parser.error("the record holds every case, on the test part")
    warnings.simplefilter("ignore", Caution)
    SentenceEncoder.encode = remembering(SentenceEncoder.encode)
    runs, last_corpus = [], None
    for case, corpus, each, flags in sorted(CASES, key=lambda case: case[1]):
        has_part = arguments.part == "test" or case in (even, random_rows)
        if not has_part or corpus not in (arguments.only or [corpus]):
            continue
        if corpus != last_corpus:
            MEMORY.clear()
        with one_thread():
            own = list(
                map(
                    partial(measure, case, corpus, each, flags, arguments.part),
                    range({tuned: 2, uncalibrated: 1}.get(case, DRAWS)),
                )
            )
        means = {
            name: round(np.mean([run[name] for run in own]), 1) for name in ("accuracy", "calibration_error")
        }
        print(
            case.__name__,
            corpus,
            each,
            flags,
            *means.values(),
            [run["routes"][1][1] for run in own],
            flush=True,
        )
        runs, last_corpus = runs + own, corpus
    if arguments.record:
        (published_dir() / "classifier_draws.json").write_text(json.dumps({"format": 1, "runs": runs}) + "\n")


if __name__ == "__main__":
    main()
