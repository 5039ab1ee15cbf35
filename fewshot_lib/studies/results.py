"""Every published score, as one table of data."""

import pandas as pd

from fewshot_lib.experiments.records import published_files, read_record
from fewshot_lib.experiments.statistics import estimate
from fewshot_lib.studies.commands import changed_settings, public_value

SPLIT_OF_STUDY = {"scores": "test", "validation": "validation"}  # The other studies hold no scores.
_COLUMNS = "method corpus split n_way k_shot seed profile changed metric mean ci95 episodes record".split()


def results() -> pd.DataFrame:
    """Every published score, with one row for each run and metric.

    - `method`, `corpus`, `n_way`, `k_shot`, `seed` and `profile` are as in `fewshot run`.
    - `split` is "test", or "validation" for the runs that chose settings. Report only the first kind.
    - `changed` lists the settings that differ from the profile's, such as "scale=0". It is mostly empty.
      "train_k_shot=1" marks a model that was trained at 1 shot and tested with more.
    - `metric` is "accuracy", "micro_f1" or "macro_f1".
    - `mean` and `ci95` are in percent: the mean over `episodes`, and the half-width of its 95% interval.
    - `record` is the run's file in `book/results/`, which has the score of each episode.

    A run that diverged has no score, and so no row. Your own runs are not included.
    """
    rows = []
    for path in published_files():
        record = read_record(path)
        spec = record.spec
        if spec.study not in SPLIT_OF_STUDY:
            continue
        changed = changed_settings(spec)
        if spec.train_k_shot != spec.k_shot:
            changed["train_k_shot"] = spec.train_k_shot
        run = dict(spec) | {"split": SPLIT_OF_STUDY[spec.study], "record": path.name}
        run["changed"] = " ".join(f"{name}={public_value(name, value)}" for name, value in changed.items())
        rows += [run | {"metric": name} | vars(estimate(values)) for name, values in record.result.items()]
    order = _COLUMNS[: _COLUMNS.index("mean")]
    return pd.DataFrame(rows, columns=_COLUMNS).sort_values(order, ignore_index=True)
