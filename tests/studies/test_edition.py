from pathlib import Path

import pytest
import yaml

from fewshot_lib.errors import UserError
from fewshot_lib.experiments import single_run
from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.records import (
    find_record,
    published_dir,
    published_files,
    read_record,
    record_name,
)
from fewshot_lib.experiments.spec import make_spec
from fewshot_lib.studies import edition, leaderboard

OPTIONS = Options(profile="smoke", jobs=1)


def part(*methods):
    return lambda: [make_spec(method, "minireuters", OPTIONS) for method in methods]


def methods():
    return [read_record(path).spec.method for path in published_files()]


def test_it_publishes_a_part_keeps_the_others_and_removes_what_none_needs(cache, published, monkeypatch):
    (published / "benchmark.json").write_text("{}")
    monkeypatch.setattr(edition, "PARTS", {"a": part("constant"), "b": part("knn")})
    edition.publish_records(["a", "b"], OPTIONS)
    edition.PARTS["b"] = part("svm")
    edition.publish_records(["b"], OPTIONS)
    assert methods() == ["constant", "svm"]
    assert (published / "benchmark.json").exists()


def test_only_runs_the_named_methods_and_keeps_the_records_of_the_others(cache, published, monkeypatch):
    monkeypatch.setattr(edition, "PARTS", {"a": part("constant", "knn", "svm")})
    edition.publish_records(["a"], OPTIONS, only=["knn"])
    edition.publish_records(["a"], OPTIONS, only=["constant"])
    assert methods() == ["constant", "knn"]
    with pytest.raises(UserError, match="no run of kmn"):
        edition.publish_records(["a"], OPTIONS, only=["kmn"])


def test_fresh_trains_again_and_replaces_the_published_record(cache, published, monkeypatch):
    def trained_at(options):
        edition.publish_records(["a"], options)
        [path] = published_files()
        return read_record(path).trained

    monkeypatch.setattr(edition, "PARTS", {"a": part("constant")})
    first = trained_at(OPTIONS)
    assert trained_at(OPTIONS) == first
    assert trained_at(OPTIONS.model_copy(update={"fresh": True})) > first


def test_ctrl_c_publishes_what_is_finished(cache, published, monkeypatch):
    def run(spec, *arguments, real=single_run.run):
        if spec.method == "knn":
            raise KeyboardInterrupt
        return real(spec, *arguments)

    monkeypatch.setattr(single_run, "run", run)
    monkeypatch.setattr(edition, "PARTS", {"a": part("constant", "knn")})
    with pytest.raises(KeyboardInterrupt):
        edition.publish_records(["a"], OPTIONS)
    assert methods() == ["constant"]


@pytest.mark.parametrize("name", edition.PARTS)
def test_a_part_is_published_and_current(name):
    """If this fails after a change to a method, run `make records`."""
    missing = [
        str(spec) for spec in edition.PARTS[name]() if not find_record(spec, folders=[published_dir()])
    ]
    assert missing == []


def test_no_published_record_is_orphaned():
    needed = {record_name(spec, spec.key()) for part in edition.PARTS.values() for spec in part()}
    assert {path.name for path in published_files()} - needed == set()


def test_the_records_of_the_benchmark_stay_small():
    """They travel with every clone and every wheel."""
    names = {record_name(spec, spec.key()) for spec in edition.PARTS["benchmark"]()}
    assert 0 < sum(path.stat().st_size for path in published_files() if path.name in names) < 4e6


@pytest.mark.parametrize(("part", "study"), [("chapters", "seconds"), ("prompts", "cost")])
def test_times_that_a_chapter_compares_were_taken_on_one_kind_of_processor(part, study):
    specs = [spec for spec in edition.PARTS[part]() if spec.study == study]
    assert len({find_record(spec, folders=[published_dir()]).hardware for spec in specs}) == 1


def test_the_leaderboard_compares_the_times_of_one_kind_of_processor_and_names_the_other_rows():
    found = leaderboard.standings()
    shown = set(leaderboard.costs(found).method)
    assert {"sentence-meta-joint", "sentence-prototypes", "signatures"} <= shown  # The chapter's ratios.
    timings = [
        row.timing(corpus) for row in leaderboard.ROWS for corpus in leaderboard.ALL if row.method in shown
    ]
    assert len({find_record(spec, folders=[published_dir()]).hardware for spec in timings}) == 1
    notes = leaderboard.cost_figures(found).attrs["notes"]
    assert all(label in notes for label in found.label[~found.method.isin(shown)])


def test_the_lock_has_the_packages_that_made_the_records():
    lock = yaml.safe_load((Path(__file__).parents[2] / "environment.lock.yml").read_bytes())
    from_conda = [line for line in lock["dependencies"] if isinstance(line, str)]  # The rest are pip's.
    versions = dict(line.split("=")[:2] for line in from_conda)
    used = {pair for path in published_files() for pair in read_record(path).packages.items()}
    locked = {
        (name, versions["pytorch" if name == "torch" else name]) for name, _ in used if name != "fewshot-book"
    }
    assert {name for name, _ in used - locked} == {"fewshot-book"}
