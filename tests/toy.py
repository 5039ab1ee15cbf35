"""A made-up corpus that any working method can learn: each label has words of its own, among fillers."""

import random
from string import ascii_lowercase

from fewshot_lib.data.corpus import Corpus, Document, Split
from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.methods.protocol import Context

LABELS = ascii_lowercase[:24]
KEYWORDS = {label: [f"key{label}{suffix}" for suffix in "abc"] for label in LABELS}
FILLERS = [f"filler{suffix}" for suffix in "abcdefgh"]
NEWS_WORDS = "the of to in said and a for mln pct dlrs tonnes wheat gold year bank oil trade price".split()
SIZE = 24


def write_vectors(path):
    rng = random.Random(0)
    rows = {word: [rng.gauss(0, 0.5) for _ in range(SIZE)] for word in FILLERS}
    for words in KEYWORDS.values():
        centre = [rng.gauss(0, 1) for _ in range(SIZE)]
        rows |= {word: [value + rng.gauss(0, 0.2) for value in centre] for word in words}
    rows |= {word: [rng.gauss(0, 1) for _ in range(SIZE)] for word in NEWS_WORDS}
    path.write_text("".join(f"{word} {' '.join(f'{v:.4f}' for v in row)}\n" for word, row in rows.items()))
    return str(path)


def _split(labels, multi_label, rng):
    documents = []
    for label in labels:
        for number in range(12):
            own = sorted({label, rng.choice(labels)}) if multi_label and number < 2 else [label]
            words = [rng.choice(KEYWORDS[each]) for each in own for _ in range(rng.randint(5, 8))]
            words += rng.choices(FILLERS, k=rng.randint(1, 4))
            rng.shuffle(words)
            documents.append(Document(f"{label}{number}", " ".join(words), tuple(own)))
    return Split(tuple(labels), tuple(documents), multi_label)


def toy_corpus(multi_label):
    rng = random.Random(1)
    splits = [_split(labels, multi_label, rng) for labels in (LABELS[:14], LABELS[14:19], LABELS[19:])]
    # Other texts on every topic, as pretrained vectors would have met.
    return Corpus("toy", *splits, background=lambda: _split(LABELS, False, random.Random(2)).texts)


_SMALL = {"hidden": 24, "steps": 30, "check_every": 15, "validation_episodes": 3, "tasks": 3, "size": 24}
_BY_CLASS = {
    "Doc2Vec": {"epochs": 150},
    "SentenceMeta": {"training_episodes": 12},
    "SentenceJoint": {"training_episodes": 12},
    "Doc2VecC": {"epochs": 15, "thinning": 1.0},
    "HybridProtoNet": {"steps": 120, "check_every": 60},
    "Maml": {"steps": 20, "tasks": 2, "check_every": 10},
    "Ulmfit": {
        "words": 50,
        "pretrain_steps": 3,
        "tune_steps": 3,
        "classifier_steps": 10,
        "dropout": 0.0,
        "size": 64,
    },
}


def toy_method(name, vectors, **changes):
    """A method of the registry, made small."""
    method = METHODS[name].method
    kind = type(method)
    settings = _SMALL | {"vectors": vectors} | _BY_CLASS.get(kind.__name__, {})
    return kind(
        **method.model_dump() | {k: v for k, v in settings.items() if k in kind.model_fields} | changes
    )


def toy_learner(method, corpus, n_way=3, k_shot=2):
    context = Context(n_way, k_shot, background=corpus.background)
    return method.meta_train(corpus.train, corpus.validation, context)
