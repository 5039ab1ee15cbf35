import json
from dataclasses import replace

import numpy as np
from bs4 import BeautifulSoup

from fewshot_lib.data.episodes import sample_episodes
from fewshot_lib.experiments.checkpoints import context_of, train_once
from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.runner import run_all
from fewshot_lib.experiments.spec import make_spec
from fewshot_lib.figures import explorer
from fewshot_lib.figures.attention import pick_story, readings


def recorded(vectors):
    options = Options(profile="smoke", vectors=vectors, k_shot=2)
    return run_all([make_spec("ataml-tcn-att", "minireuters", options, study="attention")], options)


def shown(records):
    page = BeautifulSoup(explorer.explorer(records).data, "html.parser")
    assert not page.find("script")
    return json.loads(page.div["data-readings"])["ATAML TCN (A)"]


def test_it_shows_the_models_own_scores_for_queries_of_every_label(cache, vectors):
    [record] = records = recorded(vectors)
    spec, context = record.spec, context_of(record.spec, "cpu", lambda _: None)
    learner = spec.build().load(train_once(spec, context).checkpoint, context)
    episode = sample_episodes(spec.load_corpus().test, 5, 2, 2)[1]
    queries = [story for story in shown(records) if (story["episode"], story["role"]) == (1, "query")]
    assert tuple(story["label"] for story in queries) == episode.query.labels
    rows = [episode.query.ids.index(story["id"]) for story in queries]
    scores = learner.adapt(episode.support).scores([episode.query.texts[i] for i in rows])
    np.testing.assert_allclose([story["scores"][-1] for story in queries], scores, atol=0.006)
    assert [story["targets"] for story in queries] == episode.query.targets[rows].tolist()
    assert pick_story(records)[0].role == "support"


def test_words_stay_data(cache, vectors, monkeypatch):
    words = ['"><script>alert(1)</script>', "$x$", "{data}"]
    monkeypatch.setattr(explorer, "readings", lambda record: [replace(readings(record)[0], words=words)])
    assert shown(recorded(vectors))[0]["words"] == words
