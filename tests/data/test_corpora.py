import os
import re
import subprocess
import sys
from dataclasses import replace
from functools import cache
from itertools import combinations
from pathlib import Path

import pytest

from fewshot_lib.data import corpora
from fewshot_lib.data.corpora import PUBLIC, load_corpus, load_manifest
from fewshot_lib.data.corpus import SPLITS
from fewshot_lib.data.download import listed
from fewshot_lib.data.draw import distinct, same_text
from fewshot_lib.data.episodes import sample_episodes
from fewshot_lib.errors import UserError

# Name → labels in each split, and the folder of downloads that it needs.
EXPECTED = {
    "minireuters": ((30, 10, 15), None),
    **{f"minireuters-{number}": ((30, 10, 15), None) for number in range(2, 11)},
    "reuters-single": ((15, 5, 11), None),
    "ministack-single": ((30, 13, 12), "stackexchange"),
    **{f"ministack-single-{number}": ((30, 13, 12), "stackexchange") for number in range(2, 6)},
    "ministack-multi": ((70, 12, 20), "stackexchange"),
    "crisis-tweets": ((10, 5, 10), "crisislex"),
    "banking77": ((25, 25, 27), "protaugment"),
    "clinc150": ((50, 50, 50), "protaugment"),
    "cr": ((20, 5, 2), "sent-conv"),
    "sst5": ((20, 5, 5), "sent-conv"),
}


@cache
def read_once(read):
    return list(read())


@pytest.fixture
def source(name, monkeypatch):
    """The distinct documents of a corpus's source. No test downloads them."""
    folder, data = EXPECTED[name][1], os.environ.get("FEWSHOT_DATA")
    if folder and not (data and all(Path(data, file).is_file() for file in listed(folder))):
        pytest.skip(f"FEWSHOT_DATA lacks {folder}")
    documents = read_once(PUBLIC[name].read)
    monkeypatch.setitem(PUBLIC, name, replace(PUBLIC[name], read=lambda: documents))
    return distinct(documents)


@pytest.mark.parametrize("name", PUBLIC)
def test_the_splits_of_a_manifest_share_no_label_and_no_document(name):
    manifest = load_manifest(name)
    assert tuple(len(manifest.labels[split]) for split in SPLITS) == EXPECTED[name][0]
    for one, other in combinations(SPLITS, 2):
        assert set(manifest.labels[one]).isdisjoint(manifest.labels[other])
        assert set(manifest.documents[one]).isdisjoint(manifest.documents[other])
    for split in SPLITS:
        assert min(manifest.counts(split).values()) > 5
        for shown in manifest.documents[split].values():
            assert shown and set(shown) <= set(manifest.labels[split])
            assert manifest.multi_label or len(shown) == 1


@pytest.mark.parametrize("name", PUBLIC)
def test_the_builder_redraws_the_committed_manifest(name, source):
    assert PUBLIC[name].draw(source) == load_manifest(name)


@pytest.mark.parametrize("name", PUBLIC)
def test_a_corpus_fills_episodes_and_its_background_holds_nothing_held_out(name, source):
    corpus = load_corpus(name)
    for split in (corpus.train, corpus.validation, corpus.test):
        n_way = min(10, len(split.labels))
        assert all(len(episode.support.ids) == n_way * 5 for episode in sample_episodes(split, n_way, 5, 5))
    background = set(map(same_text, corpus.background()))
    train = set(map(same_text, corpus.train.texts))
    held_out = {*corpus.validation.labels, *corpus.test.labels}
    assert train <= background
    assert background.isdisjoint(map(same_text, corpus.validation.texts + corpus.test.texts))
    assert (background - train).isdisjoint(same_text(d.text) for d in source if held_out & set(d.labels))


@pytest.mark.parametrize("name", ["crisis-tweets"])
def test_no_real_tweet_shows_a_link_a_handle_or_a_phone_number(name, source):
    assert [t.text for t in source if re.search(r"[@#]|https?:|\d{3}[ .-]?\d{4}", t.text)] == []


@pytest.mark.parametrize("name", ["reuters-single"])
def test_changed_texts_are_refused(name, source, monkeypatch):
    changed = [replace(story, text=f"{story.text}!") for story in source]
    monkeypatch.setitem(PUBLIC, name, replace(PUBLIC[name], read=lambda: changed))
    with pytest.raises(UserError, match="texts of reuters-single differ"):
        load_corpus.__wrapped__(name)


def test_the_replicates_have_other_test_topics_and_the_validation_topics_that_tuning_saw():
    splits = [load_manifest(name).labels for name in PUBLIC if name.startswith("minireuters")]
    assert len({labels["test"] for labels in splits}) == 10
    assert len({labels["validation"] for labels in splits}) == 1


def test_an_unknown_corpus_is_refused_with_the_choices():
    with pytest.raises(UserError, match=r"unknown corpus 'rcv2'.*minircv1-multi"):
        load_corpus("rcv2")


def test_listing_the_corpora_imports_no_heavy_library():
    code = f"import sys, {corpora.__name__}; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {"pooch", "pandas", "nltk", "torch"}.isdisjoint(modules.split())
