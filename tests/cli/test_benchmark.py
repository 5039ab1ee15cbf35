import csv
import json
import statistics

import pytest
from toy import toy_corpus

from fewshot_lib.cli import main
from fewshot_lib.data.standard import BENCHMARKS
from fewshot_lib.experiments import runner, single_run
from fewshot_lib.experiments.records import published_dir
from fewshot_lib.experiments.spec import Spec
from fewshot_lib.studies import leaderboard
from fewshot_lib.studies.leaderboard import Entry

MINE = """
import numpy as np
from fewshot_lib import from_function

@from_function(track="names")
def My_own(support, texts):
    return np.array([[f"key{label}" in text for label in support.labels] for text in texts], dtype=float)
"""
OWN_ROW = ["benchmark", "mine:My_own", "--first-split", "--episodes", "2", "--jobs", "1"]


def printed_rows(capsys):
    return list(csv.DictReader(capsys.readouterr().out.splitlines()))


def test_the_published_leaderboard_needs_no_run_and_no_corpus(cache, capsys, monkeypatch):
    monkeypatch.setattr(single_run, "run", None)
    monkeypatch.setattr(runner, "prefetch", None)
    monkeypatch.setattr(Spec, "load_corpus", None)
    assert main(["benchmark", "tfidf-ridge", "--format", "csv"]) == 0  # Its row is there already.
    rows = printed_rows(capsys)
    cells = {(row["method"], row["corpus"], row["k_shot"]): row for row in rows}
    assert len(rows) == len(cells) == 14 * (len(leaderboard.ROWS) + 1)
    assert {row["corpus"] for row in rows} == set(BENCHMARKS)

    theirs = cells["LAQDA (independent rerun)", "huffpost", "1"]
    assert (theirs["track"], theirs["mean"], theirs["sd"]) == ("joint", "56.65", "")
    assert theirs["source"].startswith("github.com/beatrizalmeidaf/laqda")

    means = {}
    for path in published_dir().glob("tfidf-ridge-*.json"):
        record = json.loads(path.read_bytes())
        spec = record["spec"]
        if spec["corpus"].startswith("hwu64-") and (spec["k_shot"], spec["study"]) == (5, "scores"):
            means[spec["corpus"]] = statistics.mean(record["result"]["accuracy"])
    ours = cells["tfidf-ridge", "hwu64", "5"]
    assert (len(means), ours["track"], ours["source"]) == (5, "examples", "ours")
    expected = statistics.mean(means.values()), statistics.stdev(means.values())
    assert (float(ours["mean"]), float(ours["sd"])) == pytest.approx(expected, abs=0.005)


def test_a_users_method_resumes_after_a_stop_and_joins_its_own_track(own_folder, capsys, monkeypatch):
    (own_folder / "mine.py").write_text(MINE)
    corpus, started = toy_corpus(False), []
    monkeypatch.setattr(leaderboard, "ROWS", (Entry("tfidf-ridge"),))
    monkeypatch.setattr(Spec, "load_corpus", lambda spec: corpus)
    monkeypatch.setattr(runner, "prefetch", lambda specs: None)

    def run(spec, *arguments, real=single_run.run):
        started.append(spec.key())
        if len(started) == 4:
            raise KeyboardInterrupt
        return real(spec, *arguments)

    monkeypatch.setattr(single_run, "run", run)
    assert main(OWN_ROW) == 130
    assert "left" in capsys.readouterr().err
    assert main([*OWN_ROW, "--format", "csv"]) == 0
    assert len(started) == len(set(started)) + 1 == 22  # Only the run that was stopped began twice.
    own = [row for row in printed_rows(capsys) if row["method"] == "mine:My_own"]
    found = {(row["track"], row["mean"], row["source"], row["class_splits"], row["episodes"]) for row in own}
    assert (len(own), found) == (14, {("names", "100.00", "yours", "1", "2")})

    assert main([*OWN_ROW, "--format", "latex"]) == 0
    *others, last = capsys.readouterr().out.split(r"\begin{table}")
    assert "Track names, on the first class split alone" in last and r"mine:My\_own & 5 & 100.0" in last
    assert "mine" not in "".join(others)
