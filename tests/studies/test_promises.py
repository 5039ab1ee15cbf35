import pandas as pd

from fewshot_lib.studies import promises


def run(case, corpus, each, routes, error=5.0):
    about = {"case": case, "corpus": corpus, "each": each, "flags": "", "draw": 0, "rows": 1000}
    return about | {"calibration_error": error, "routes": routes}


def test_the_targets_are_as_worked_by_hand(monkeypatch):
    nothing = [[0.9, 0, 0, None], [0.95, 0, 0, None]]
    runs = [
        run("even", "hwu64", 5, [[0.9, 600, 527, 80.0], [0.95, 499, 480, 88.0]]),  # 87.8% falls short.
        run("calibrated", "curekart", None, [[0.9, 50, 44, None], nothing[1]]),  # Too few rows to count.
        *(run("even", corpus, 8, nothing, 6.1) for corpus in promises.SETFIT | promises.SIB_200),
    ]
    monkeypatch.setattr(promises, "draws", lambda: pd.DataFrame(runs))
    found = promises.targets()
    assert found.met.tolist() == [False, True, False, False, True]
    assert found.evidence[0] == "1 of 2 do"
