"""A paper can be read in several fair ways. These are the settings of every row under each of three."""

from typing import Any

from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.methods.baselines.finetune import FineTuningSettings
from fewshot_lib.methods.meta import MetaMethod
from fewshot_lib.studies.searches import DRAWN, PRINTED, SEARCHES, SKIP, Reading, Search

# The place of each search's winner. They are written out, so that runs can be planned without records.
# As drawn, the winners are the methods' own defaults.
WINNERS: dict[Reading, dict[str, int]] = {
    PRINTED: {"hybrid-protonet": 3},
    SKIP: {},
}
_RECIPE = ("tune_steps", "tune_rate", "tune_head_rate")


def settings_under(reading: Reading, method: str) -> dict[str, Any]:
    """What a reading changes in a row: its own setting, and the winner of the search for the row's family.

    It changes nothing in a row that it does not concern, such as KNN, or with a skip the LSTM.
    """
    row, search = METHODS[method].method, _search_for(reading, method)
    if not search or not row.unread_settings().isdisjoint(search.fixed):
        return {}
    settings = {**search.fixed, **search.trials[WINNERS[reading][search.method]]}
    if isinstance(row, MetaMethod) and isinstance(row, FineTuningSettings):
        settings |= recipe(reading)
    return {name: value for name, value in settings.items() if name not in row.unread_settings()}


def recipe(reading: Reading = DRAWN) -> dict[str, Any]:
    """How the random start is fine-tuned. Like with like, every start is fine-tuned so."""
    settings = METHODS["random-tcn-att"].method.model_dump() | settings_under(reading, "random-tcn-att")
    return {name: settings[name] for name in _RECIPE}


def _search_for(reading: Reading, method: str) -> Search | None:
    """The row's own search, or else that of its family's first row."""
    searches, row = () if reading == DRAWN else SEARCHES[reading], METHODS[method].method
    own = [search for search in searches if search.method == method]
    family = [search for search in searches if isinstance(row, type(METHODS[search.method].method))]
    return next(iter(own + family), None)
