"""`make bench-setfit`: SetFit, with its default training, beside `sentence-meta` on the same episodes.

Times are seconds of processor time on one thread. After a change to our method alone, `--keep-setfit` keeps
SetFit's recorded accuracies, and times both methods again on a tenth of the episodes.
"""

import argparse
import json
import secrets
import sys
import tempfile
from contextlib import redirect_stdout
from dataclasses import replace
from importlib import metadata
from time import process_time

import numpy as np
from costs import seconds
from datasets import Dataset
from setfit import SetFitModel, Trainer, TrainingArguments

from fewshot_lib.data.episodes import sample_episodes
from fewshot_lib.experiments.checkpoints import context_of, train_once
from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.records import published_dir
from fewshot_lib.experiments.spec import make_spec
from fewshot_lib.experiments.statistics import estimate
from fewshot_lib.hardware import one_thread
from fewshot_lib.models.pretrained import DEFAULT_ENCODER
from fewshot_lib.storage import atomic, cache_dir, digest
from fewshot_lib.studies.targets import setfit_races

EPISODES = {1: 30, 5: 10}  # By K, at 5-way.


def accuracy(answers, episode):
    return 100 * float(np.mean(np.asarray(answers) == episode.query.targets.argmax(1)))


def fit_setfit(texts, labels):
    """A fitted model, and the seconds that its training took."""
    model = SetFitModel.from_pretrained(DEFAULT_ENCODER, device="cpu")
    data = Dataset.from_dict({"text": texts, "label": labels})
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
        quiet = TrainingArguments(folder, save_strategy="no", report_to="none", show_progress_bar=False)
        return model, seconds(Trainer(model, quiet, data).train, clock=process_time)


def with_setfit(episode):
    """Accuracy and seconds of fitting. It is slow, so each episode's outcome is kept in the cache."""
    path = (
        cache_dir("setfit")
        / f"{digest([episode.support.texts, episode.query.texts, metadata.version('setfit')])}.json"
    )
    if not path.exists():
        model, time = fit_setfit(episode.support.texts, episode.support.targets.argmax(1))
        with atomic(path) as draft:
            draft.write_text(json.dumps([accuracy(model.predict(list(episode.query.texts)), episode), time]))
    return json.loads(path.read_text())


def with_ours(learner, episode):
    """The same. The time includes encoding the support set, which white space hides from the caches."""
    blank = f"{secrets.randbits(32):b}".replace("0", " ").replace("1", "\t")
    unseen = replace(episode.support, texts=tuple(text + blank for text in episode.support.texts))
    time = seconds(lambda: learner.adapt(unseen).scores([]), clock=process_time)  # `scores` fits the head.
    return accuracy(learner.adapt(episode.support).scores(episode.query.texts).argmax(1), episode), time


def race(corpus, k_shot, keep_setfit):
    spec = make_spec("sentence-meta", corpus, Options(profile="full", k_shot=k_shot))
    episodes = sample_episodes(spec.load_corpus().test, 5, k_shot, EPISODES[k_shot], spec.seed)
    timed = len(episodes) // 10 if keep_setfit else len(episodes)
    outcomes = {"setfit": [with_setfit(episode) for episode in episodes[:timed]]}
    context = context_of(spec, "cpu", lambda _: None)
    learner = spec.build().load(train_once(spec, context).checkpoint, context)
    with_ours(learner, episodes[0])  # This pays for loading the encoder.
    outcomes["ours"] = [with_ours(learner, episode) for episode in episodes]
    result = {"corpus": corpus, "k_shot": k_shot, "key": spec.key()}
    for name, pairs in outcomes.items():
        scores, times = np.round(pairs, 4).T.tolist()
        times = times[:timed]
        if keep_setfit and name == "setfit":
            [kept] = [race for race in setfit_races() if (race["corpus"], race["k_shot"]) == (corpus, k_shot)]
            print(f"SetFit scored {scores} now, and {kept[name]['accuracy'][:timed]} in the record")
            scores = kept[name]["accuracy"]
        result[name] = {"accuracy": scores, "seconds": times}
        print(
            f"{spec.corpus}, 5-way {k_shot}-shot, {name}: {estimate(scores)}, {np.mean(times):.2f} s to fit"
        )
    return result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", action="store_true", help="store the figures for the book's chapter")
    parser.add_argument("--keep-setfit", action="store_true", help="keep its recorded accuracies")
    flags = parser.parse_args()
    with one_thread():
        races = [
            race(corpus, k_shot, flags.keep_setfit)
            for corpus in ("banking77", "clinc150")
            for k_shot in EPISODES
        ]
    if flags.record:
        content = {"format": 1, "setfit": metadata.version("setfit"), "races": races}
        (published_dir() / "setfit.json").write_text(json.dumps(content) + "\n")


if __name__ == "__main__":
    main()
