"""`make bench-prompt`: what the prompt's cache saves on a 5-way 5-shot episode of HWU64.

The plain loops take minutes for a whole episode, so all read one query of each label. That is hard on the
cache, which gains more with every further query. Times are of the processor, on one thread, in float32.
"""

import argparse
import json
from time import process_time

import numpy as np

from fewshot_lib.data.corpora import load_corpus
from fewshot_lib.data.episodes import sample_episodes
from fewshot_lib.experiments.records import published_dir
from fewshot_lib.hardware import one_thread, processor
from fewshot_lib.methods.fast.prompt import CachedPrompt, can_share_a_row
from fewshot_lib.methods.prompt import Prompt, write_task
from fewshot_lib.models.language_model import SMALL_MODEL, load_language_model


def measure():
    model = load_language_model(SMALL_MODEL)
    assert can_share_a_row(model)  # It also pays for the first call.
    [episode] = sample_episodes(load_corpus("hwu64-1").test, 5, 5, count=1, n_query=1)
    task = write_task(Prompt(), model, episode.support)
    queries, answers = list(map(task.query, episode.query.texts)), task.answers
    ways = {
        "each label": lambda: CachedPrompt(model, task.prompt).one_at_a_time(queries, answers),
        "each query": lambda: np.concatenate(
            [CachedPrompt(model, task.prompt).log_likelihoods([query], answers) for query in queries]
        ),
        "once": lambda: CachedPrompt(model, task.prompt).log_likelihoods(queries, answers),
    }
    seconds, found = {}, {}
    for name, way in ways.items():
        start = process_time()
        found[name] = way()
        seconds[name] = round(process_time() - start, 2)
    difference = float(np.abs(found["once"] - found["each label"]).max())
    sizes = {"prompt_tokens": len(task.prompt), "queries": len(queries)}
    return {"model": SMALL_MODEL, **sizes, "seconds": seconds, "difference": difference}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", action="store_true", help="store the figures for the book's chapter")
    arguments = parser.parse_args()
    with one_thread():
        content = json.dumps({"format": 1, "hardware": processor(), **measure()})
    print(content)
    if arguments.record:
        (published_dir() / "prompt_cache.json").write_text(content + "\n")


if __name__ == "__main__":
    main()
