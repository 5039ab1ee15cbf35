"""The playground's scripts, in Node, against the library. `make check-site` does the same in Chromium."""

import json
import subprocess

import numpy as np
import pytest
import torch
from playground_tasks import READY, SCRIPTS, queries, support_set

from fewshot_lib.data.words import tokenize
from fewshot_lib.methods.closed_form import with_label_names
from fewshot_lib.methods.embedded import unit
from fewshot_lib.methods.sentence.prototypes import SentencePrototypeLearner, SentencePrototypes
from fewshot_lib.models.sentence import Encoded
from fewshot_lib.site.playground.starts import read_start, starts_file
from fewshot_lib.site.playground.vectors import PackedVectors

ODD_TEXTS = [
    "Don't pay 1,250.50 for İstanbul's x² e\u0301 ΟΔΟΣ 日本語 ٣٫٥ a_b Ⅷ 🐕!",
    "?!",
    "",
    "rain today " * 40,
]


def in_node(body, **inputs):
    """Run the body of an async function, which has the `inputs` as constants and can `load` a script."""
    program = f"""
        import {{ readFileSync }} from "node:fs";
        const load = (name) => import(`{SCRIPTS.as_uri()}/${{name}}.js`);
        const bytes = (path) => Uint8Array.from(readFileSync(path)).buffer;
        const {{ {", ".join(inputs)} }} = JSON.parse(readFileSync(0));
        console.log(JSON.stringify(await (async () => {{ {body} }})()));
    """
    command = ["node", "--input-type=module", "--eval", program]
    return json.loads(subprocess.check_output(command, input=json.dumps(inputs, default=str).encode()))


def test_words_are_split_as_in_python():
    # Not every script: Node knows newer letters than Python does.
    letters = [
        chr(code)
        for code in (*range(0x700), *range(0x900, 0xB00), *range(0x2000, 0x2500))
        if chr(code).isprintable()
    ]
    texts = [*ODD_TEXTS, " ".join(letters), "".join(letters)]
    words = in_node("return texts.map((await load('words')).tokenize)", texts=texts)
    assert words == [tokenize(text) for text in texts]


@pytest.mark.parametrize("start", ["meta", "random"])
def test_ataml_equals_the_librarys_at_every_step(tmp_path, start):
    task = READY[1]
    support, texts = support_set(task), [*queries(task)[:3], *ODD_TEXTS]
    all_words = sorted({word for text in (*support.texts, *texts) for word in tokenize(text)})
    words = all_words[::2]  # The others are unknown.
    packed = PackedVectors.of(words, np.random.default_rng(0).normal(0, 0.4, (len(words), 300)))
    packed.write_for_page(tmp_path / "vectors")
    readings = in_node(
        """
        const [{ Ataml }, { WordVectors }] = [await load("ataml"), await load("words")];
        const table = await (await load("files")).inflate(new Response(bytes(vectors)));
        const model = new Ataml(bytes(starts), start, new WordVectors(table));
        const history = model.adapt(labels);
        return texts.map((text) => model.read(history, text));
        """,
        starts=starts_file(),
        start=start,
        vectors=tmp_path / "vectors",
        labels=task["labels"],
        texts=texts,
    )

    learner = read_start(start, packed.write_for_python(tmp_path / "vectors.bin"), starts_file())
    learner.double()  # As the script computes.
    for reading, trace in zip(readings, learner.adapt(support).trace(texts), strict=True):
        push = trace.contribution[..., reading["label"]] - trace.contribution.mean(axis=-1)
        for name, expected in ("scores", trace.scores), ("attention", trace.attention), ("push", push):
            # Python's copy of the vectors is rounded to float32, and late steps can amplify that.
            found = [step[name] for step in reading["steps"]]
            np.testing.assert_allclose(found[:20], expected[:20], 1e-4, 1e-5)
            np.testing.assert_allclose(found, expected, 1e-3, 1e-3)
        assert reading["label"] == trace.scores[-1].argmax()
        assert reading["words"] == [{"word": word, "known": word in words} for word in trace.words if word]


@pytest.mark.parametrize("names", [False, True])
def test_the_sentence_method_equals_the_librarys_on_the_same_vectors(names):
    task = {"labels": [dict(label) for label in READY[1]["labels"]], "tests": READY[1]["tests"]}
    for label, name in zip(task["labels"], ["late_parcel", "cardFee", "log-in/out", "TV"], strict=True):
        label["name"] = name
    support = support_set(task)
    texts = [*with_label_names(support).texts, *queries(task)]
    table = unit(np.random.default_rng(0).normal(size=(len(texts), 8)))
    vectors = dict(zip(texts, table.tolist(), strict=True))
    scores = in_node(
        """
        const { prototypeScores, withNames } = await load("prototypes");
        const taught = names ? withNames(labels) : labels;
        const examples = taught.map((label) => label.examples.map((text) => vectors[text]));
        return texts.map((text) => prototypeScores(examples, vectors[text]));
        """,
        names=names,
        labels=task["labels"],
        vectors=vectors,
        texts=queries(task),
    )

    def encoder(texts):
        return [Encoded(torch.tensor(vectors[text]), torch.empty(0), torch.empty(0)) for text in texts]

    learner = SentencePrototypeLearner(SentencePrototypes(corpus_free=True, label_names=names), encoder)
    np.testing.assert_allclose(scores, learner.adapt(support).scores(queries(task)), atol=1e-5)
