"""Do the main comparisons come out the same on splits that played no part in any choice of ours?

The comparisons, the splits and the rule were committed before any network was trained on those splits.
"""

from itertools import product

from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.experiments.spec import Spec
from fewshot_lib.methods.network import NetworkMethod
from fewshot_lib.studies.claims import ATAML, ATAML_START, MAML, RANDOM, TAML, Comparison
from fewshot_lib.studies.published import SHOTS, published_gap
from fewshot_lib.studies.replicates import REPLICATES, Replicates, replicate_specs
from fewshot_lib.studies.searches import DRAWN, FLOAT32, SKIP
from fewshot_lib.studies.verdict_rule import Outcome, outcomes

SUPERVISED = "supervised-tcn-att"
NEW_SPLITS: Replicates = tuple((f"minireuters-{i + 1}", i) for i in range(5, 10))
STAND_IN_SPLITS: Replicates = (
    ("ministack-single", 0),
    *((f"ministack-single-{i + 1}", i) for i in range(1, 5)),
)

# Each pair, and the table in which the ATAML paper compares it.
_PAIRS = {
    DRAWN: (
        (ATAML, RANDOM, 3),
        (MAML, RANDOM, 3),
        (ATAML, MAML, 3),
        (ATAML, TAML, 4),
        (ATAML, "knn", 9),
        (ATAML_START, RANDOM, None),
        (ATAML_START, SUPERVISED, None),
    ),
    SKIP: ((ATAML, RANDOM, 3), (ATAML, TAML, 4), (ATAML, "knn", 9)),
}
MAIN = tuple(
    Comparison(*pair, k_shot=k_shot, reading=reading)
    for reading, k_shot in product(_PAIRS, SHOTS)
    for pair in _PAIRS[reading]
)


def runs(comparison: Comparison, splits: Replicates) -> list[list[Spec]]:
    """Of the first method, and of the second. A network computes in float32, but on the first five splits."""
    sides = []
    for method in comparison.first, comparison.second:
        is_new_network = splits != REPLICATES and isinstance(METHODS[method].method, NetworkMethod)
        settings = FLOAT32 if is_new_network else None
        sides.append(
            replicate_specs(method, splits, "scores", settings, comparison.k_shot, comparison.reading)
        )
    return sides


def judge_on(*sets: Replicates) -> dict[Comparison, Outcome]:
    """The verdicts' own rule, on some sets of splits together. The correction counts all of `MAIN`."""
    return outcomes(
        {
            each: [gap.mean for splits in sets for gap in map(published_gap, *runs(each, splits))]
            for each in MAIN
        }
    )
