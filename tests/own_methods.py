"""Methods as a user would write them, and short ways to run them."""

import csv

from toy import toy_corpus

from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.runner import run_all
from fewshot_lib.experiments.spec import make_spec

OPTIONS = Options(profile="smoke", jobs=1)
RUN = ["run", "mine:Mine", "--corpus", "reuters-single", "--episodes", "4", "--json"]
MINE = """
import numpy as np
from fewshot_lib import Checkpoint, Learner, Method, Rule

def shared_words(text, example):
    return len(set(text.split()) & set(example.split()))

class Overlap(Learner):
    def adapt(self, support):
        def scores(texts):
            return np.array([[shared_words(t, e) for e in support.texts] for t in texts]) @ support.targets
        return Rule(scores)

class Mine(Method):
    size: int = 1

    def load(self, checkpoint, context):
        return Overlap()
"""
FUNCTION = """
import numpy as np
from fewshot_lib import from_function

@from_function
def Mine(support, texts):
    return {}
"""
GUESSING_THE_SHUFFLE = """
import numpy as np
from fewshot_lib import Learner, Method, Rule

class Guesser(Learner):
    def __init__(self, seed):
        self.seed = seed

    def adapt(self, support):
        return Rule(lambda texts: next(self.score_tasks([(support, texts)])))

    def score_tasks(self, tasks):
        rng = np.random.default_rng(self.seed)
        for _, texts in tasks:
            yield np.eye(5)[rng.permutation(len(texts)) * 5 // len(texts)]

class Mine(Method):
    track = "joint"

    def load(self, checkpoint, context):
        return Guesser(context.seed)
"""
# It answers only from what other episodes and runs have shown it.
REMEMBERING = """
import json, pathlib
from fewshot_lib import Checkpoint, Learner, Method, Rule

FILE, seen = {file}, {{}}

class Memory(Learner):
    def adapt(self, support):
        if FILE and FILE.exists():
            seen.update(json.loads(FILE.read_text()))
        seen.update(zip(support.texts, (support.labels[i] for i in support.targets.argmax(axis=1))))
        if FILE:
            FILE.write_text(json.dumps(seen))
        return Rule(lambda texts: [[seen.get(text) == label for label in support.labels] for text in texts])

class Mine(Method):
    track = "names"

    def train(self, train, validation, context):
        seen.update({{document.text: document.labels[0] for document in train.documents}})
        return Checkpoint()

    def load(self, checkpoint, context):
        return Memory()
"""


def write_toy_table(path):
    corpus = toy_corpus(multi_label=False)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["text", "label"])
        for split in corpus.train, corpus.validation, corpus.test:
            writer.writerows([document.text, document.labels[0]] for document in split.documents)
    return str(path)


def spec(method="mine:Mine", **keywords):
    return make_spec(method, "reuters-single", OPTIONS, **keywords)


def accuracy(spec, options=OPTIONS):
    [record] = run_all([spec], options)
    return sum(record.result["accuracy"]) / spec.episodes
