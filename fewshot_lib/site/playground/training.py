"""`make playground-weights`: meta-train the playground's ATAML, and measure what that start is worth."""

import json
import tempfile
from itertools import product
from pathlib import Path
from typing import Any

from fewshot_lib.data.corpora import load_corpus
from fewshot_lib.data.episodes import sample_episodes
from fewshot_lib.experiments.checkpoints import context_of, train_once
from fewshot_lib.experiments.records import published_dir
from fewshot_lib.hardware import one_thread, processor
from fewshot_lib.methods.ataml import Ataml
from fewshot_lib.methods.meta import MetaLearner
from fewshot_lib.methods.protocol import Context, Learner
from fewshot_lib.methods.reference import MeanVectors
from fewshot_lib.methods.scoring import evaluate
from fewshot_lib.methods.training import validator
from fewshot_lib.models.attentive import AttentiveNetwork
from fewshot_lib.site.playground.starts import read_start, starts_file, write_starts
from fewshot_lib.site.playground.vectors import page_vectors
from fewshot_lib.storage import file_digest
from fewshot_lib.studies.playground import training_spec

TESTS = list(product(("clinc150", "banking77", "ministack-single"), (1, 5)))  # A corpus, and K.
EPISODES = 200
_VALIDATION_EPISODES = 40  # For each of the tests.
_ATTENTION_RATES = (0.001, 0.01, 0.1)
# Where all the examples look alike, the loss has a curvature of up to scale² / 2 in the head, and 1 / 2 in
# the bias. Steps overshoot once rate times curvature passes 2: here, at a head rate of 0.38.
_HEAD_RATES = (0.035, 0.1, 0.35)


def with_best_rates(method: Ataml, network: AttentiveNetwork) -> MetaLearner:
    """A start, with the inner rates that suit it best on the meta-validation labels of the three corpora.

    Both starts get this one search. The rates that meta-training learns suit five steps on one corpus. Over
    forty steps on other texts they overshoot, so that even rounding can change a prediction.
    """
    validators = [
        validator(load_corpus(corpus).validation, _VALIDATION_EPISODES, Context(k_shot=k_shot))
        for corpus, k_shot in TESTS
    ]
    candidates = [
        method.model_copy(update={"attention_rate": attention, "head_rate": head}).learner(network).eval()
        for attention, head in product(_ATTENTION_RATES, _HEAD_RATES)
    ]
    return max(candidates, key=lambda learner: sum(validate(learner) for validate in validators))


def accuracies(learners: dict[str, Learner], corpus: str, k_shot: int) -> dict[str, Any]:
    episodes = sample_episodes(load_corpus(corpus).test, 5, k_shot, EPISODES)
    scores = {
        name: [round(metrics["accuracy"], 3) for metrics in evaluate(learner, episodes)]
        for name, learner in learners.items()
    }
    return {"corpus": corpus, "k_shot": k_shot, "accuracy": scores}


def main() -> None:
    spec = training_spec()
    method, corpus = Ataml(**spec.settings), spec.load_corpus()
    context = context_of(spec, "cpu", lambda share_done: None)
    checkpoint = train_once(spec, context).checkpoint
    trained = method.restore(checkpoint, context).network
    untrained = method.network(trained.word_mean, context)  # What meta-training began with.
    starts = {"meta": with_best_rates(method, trained), "random": with_best_rates(method, untrained)}
    write_starts(method, {name: start.state_dict() for name, start in starts.items()}, starts_file())

    with tempfile.TemporaryDirectory() as folder:
        packed = page_vectors()
        vectors = packed.write_for_python(Path(folder, "page.bin"))
        learners = {
            "meta": read_start("meta", vectors, starts_file()),
            "random": read_start("random", vectors, starts_file()),
            "mean-vectors": MeanVectors(vectors=vectors).meta_train(corpus.train, corpus.validation),
            "meta-learned-rates": method.model_copy(update={"vectors": vectors}).load(checkpoint, context),
            "meta-all-vectors": read_start("meta", method.vectors, starts_file()),
        }
        tests = [accuracies(learners, name, k_shot) for name, k_shot in TESTS]
    record = {
        "format": 1,
        "run": spec.key(),
        "starts": file_digest(starts_file()),
        "vectors": packed.sha256(),
        "hardware": processor(),
        "rates": {name: start.method.inner_rates() for name, start in starts.items()},
        "tests": tests,
    }
    (published_dir() / "playground.json").write_text(
        json.dumps(record, separators=(",", ":")) + "\n", "utf-8"
    )


if __name__ == "__main__":
    with one_thread():
        main()
