import json

import numpy as np
from bs4 import BeautifulSoup

from fewshot_lib.data.episodes import sample_episodes
from fewshot_lib.experiments.checkpoints import context_of, train_once
from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.runner import run_all
from fewshot_lib.experiments.spec import make_spec
from fewshot_lib.figures.attention import explorer, shade
from fewshot_lib.studies.stories import pick_story, stories


def recorded(vectors):
    options = Options(profile="smoke", vectors=vectors, k_shot=2)
    return run_all([make_spec("ataml-tcn-att", "minireuters", options, study="attention")], options)


def shown(found):
    page = BeautifulSoup(explorer(found).data, "html.parser")
    assert not page.find("script")
    return json.loads(page.div["data-readings"])["ATAML TCN (A)"]


def test_it_shows_the_models_own_scores_for_queries_of_every_label(cache, vectors):
    [record] = records = recorded(vectors)
    spec, context = record.spec, context_of(record.spec, "cpu", lambda _: None)
    learner = spec.build().load(train_once(spec, context).checkpoint, context)
    episode = sample_episodes(spec.load_corpus().test, 5, 2, 2)[1]
    found = shown(stories(records))
    queries = [story for story in found if (story["episode"], story["role"]) == (1, "query")]
    assert tuple(story["label"] for story in queries) == episode.query.labels
    rows = [episode.query.ids.index(story["id"]) for story in queries]
    scores = learner.adapt(episode.support).scores([episode.query.texts[i] for i in rows])
    np.testing.assert_allclose([story["scores"][-1] for story in queries], scores, atol=0.006)
    assert [story["targets"] for story in queries] == episode.query.targets[rows].tolist()
    assert list(pick_story(records).role) == ["support"]


def test_words_stay_data(cache, vectors):
    words = ['"><script>alert(1)</script>', "$x$", "{data}"]
    assert shown(stories(recorded(vectors))[:1].assign(words=[words]))[0]["words"] == words


def test_a_model_that_diverged_leaves_no_story_to_pick_and_the_others_to_explore(cache, vectors):
    [record] = recorded(vectors)
    diverged = record.model_copy(update={"result": {}, "diverged": "the loss"})
    assert pick_story([record, diverged]).empty
    assert shown(stories([record, diverged])) == shown(stories([record]))
    assert not explorer(stories([diverged])).data


def test_a_storys_words_stay_text():
    page = shade(["<script>", "$x$"], np.array([1.0, -0.5]), "a & b").data
    assert "<script>" not in page
    assert "&lt;script&gt;" in page and "a &amp; b" in page and "mathjax_ignore" in page
