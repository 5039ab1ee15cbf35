"""`make bench-setfit-draws`: SetFit, with its default training, on the very draws of `draws.py`.

Times are seconds of processor time on one thread, to fit a model that is already loaded.
"""

import argparse
import json
import warnings
from importlib import metadata
from time import process_time

from costs import seconds
from draws import DRAWS, even_draw, percent
from sklearn.metrics import accuracy_score, matthews_corrcoef
from versus_setfit import fit_setfit

from fewshot_lib.classifier import FewShotClassifier
from fewshot_lib.classifier.limits import Caution
from fewshot_lib.data.sources.fixed_labels import read_part
from fewshot_lib.experiments.records import published_dir
from fewshot_lib.hardware import one_thread

CORPORA = ("cr", "counterfactual")


def measure(corpus, draw):
    examples, (texts, labels) = even_draw(corpus, 8, draw), read_part(corpus, "test")
    model, their_time = fit_setfit(*examples)
    answers = list(model.predict(texts))
    result = {
        "corpus": corpus,
        "draw": draw,
        "accuracy": percent(accuracy_score(labels, answers)),
        "mcc": percent(matthews_corrcoef(labels, answers)),
        "seconds": round(their_time, 2),
        "our_seconds": round(seconds(lambda: FewShotClassifier().fit(*examples), clock=process_time), 2),
    }
    print(result, flush=True)
    return result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", action="store_true", help="store the figures for the book's chapter")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", Caution)
    with one_thread():
        FewShotClassifier().fit(*even_draw("cr", 2, 0))  # This pays for loading our encoder.
        runs = [measure(corpus, draw) for corpus in CORPORA for draw in range(DRAWS)]
    if arguments.record:
        content = {"format": 1, "setfit": metadata.version("setfit"), "runs": runs}
        (published_dir() / "setfit_draws.json").write_text(json.dumps(content) + "\n")


if __name__ == "__main__":
    main()
