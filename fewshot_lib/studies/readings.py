"""What a row's settings are under each reading of its paper, and which rows were run under it."""

from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.methods.hybrid import HybridProtoNet
from fewshot_lib.methods.network import NetworkMethod
from fewshot_lib.studies.searches import (
    PRINTED,
    PRINTED_SEARCHES,
    SKIP,
    SKIP_SEARCHES,
    Reading,
    Trial,
)

# The place of the trial that each row takes. They are written out, so that runs can be planned without
# records. Each is its search's winner, but for ATAML with a skip. That keeps the settings that it has as
# drawn: the winner leads them by less than a point, and takes twice as long.
CHOSEN = {
    PRINTED: {
        "random-tcn-att": 3,
        "supervised-tcn-att": 3,
        "maml-tcn-att": 3,
        "taml-tcn": 4,
        "ataml-tcn-att": 2,
        "hybrid-protonet": 3,
    },
    SKIP: {"random-tcn-att": 0, "supervised-tcn-att": 4, "maml-tcn-att": 3, "ataml-tcn-att": 1},
}
_SETTINGS: dict[tuple[Reading, str], Trial] = {
    (search.reading, search.method): {
        **search.fixed,
        **search.trials[CHOSEN[search.reading][search.method]],
    }
    for search in (*PRINTED_SEARCHES, *SKIP_SEARCHES)
}
_SETTINGS[SKIP, "taml-tcn"] = _SETTINGS[SKIP, "ataml-tcn-att"]  # As drawn, too, it has ATAML's.


def changes(reading: Reading, method: str) -> bool:
    """Whether a row is another under this reading than it is as drawn."""
    own = METHODS[method].method
    if reading == SKIP:
        return isinstance(own, NetworkMethod) and own.encoder == "tcn"
    return reading == PRINTED and isinstance(own, NetworkMethod | HybridProtoNet)


def has_runs(reading: Reading, method: str) -> bool:
    return (reading, method) in _SETTINGS or not changes(reading, method)


def settings_under(reading: Reading, method: str) -> Trial:
    """The settings that the reading and its search change, for a row that `has_runs`."""
    return _SETTINGS[reading, method] if changes(reading, method) else {}
