"""The methods by name."""

from dataclasses import dataclass

from fewshot_lib.classifier.method import Classifier
from fewshot_lib.methods.ataml import Ataml
from fewshot_lib.methods.baselines.doc2vec import Doc2Vec
from fewshot_lib.methods.baselines.doc2vecc import Doc2VecC
from fewshot_lib.methods.baselines.finetune import Pretrained, Random, Supervised
from fewshot_lib.methods.baselines.signatures import Signatures
from fewshot_lib.methods.baselines.tfidf import TfIdf
from fewshot_lib.methods.baselines.tfidf_ridge import TfIdfRidge
from fewshot_lib.methods.baselines.ulmfit import Ulmfit
from fewshot_lib.methods.hybrid import HybridProtoNet
from fewshot_lib.methods.maml import Maml
from fewshot_lib.methods.meta_start import FineTunedAtaml, FineTunedMaml
from fewshot_lib.methods.prompt import Prompt
from fewshot_lib.methods.protocol import Method
from fewshot_lib.methods.protonet import ProtoNet, UntrainedProtoNet
from fewshot_lib.methods.reference import Constant, MeanVectors
from fewshot_lib.methods.sentence.joint import SentenceJoint
from fewshot_lib.methods.sentence.meta import SentenceMeta
from fewshot_lib.methods.sentence.prototypes import SentencePrototypes
from fewshot_lib.methods.sentence.r2d2 import SentenceR2D2
from fewshot_lib.models.pretrained import E5_ENCODER


@dataclass(frozen=True)
class Row:
    """A row of the book's tables: its label, and its method with that row's settings."""

    label: str
    method: Method

    @property
    def class_name(self) -> str:
        """Rows that differ only in their settings share it."""
        return type(self.method).__name__


# The tables' rows with a skip connection. It makes a step twice as slow, so they take half as many.
_WITH_SKIP = Ataml(skip=True, steps=320)

METHODS = {
    "random-tcn": Row("random TCN", Random(attentive=False)),
    "random-tcn-att": Row("random TCN (A)", Random()),
    "random-emb-att": Row("random E (A)", Random(encoder="embeddings")),
    "pretrained-tcn": Row("pretrained TCN", Pretrained(attentive=False)),
    "pretrained-tcn-att": Row("pretrained TCN (A)", Pretrained()),
    "supervised-tcn-att": Row("supervised TCN (A)", Supervised()),
    "ulmfit": Row("ULMFiT (small)", Ulmfit()),
    "maml-tcn": Row("MAML TCN", Maml(attentive=False)),
    "maml-tcn-att": Row("MAML TCN (A)", Maml()),
    "maml-emb-att": Row("MAML E (A)", Maml(encoder="embeddings")),
    "taml-tcn": Row("TAML TCN", Ataml(attentive=False)),
    "ataml-tcn-att": Row("ATAML TCN (A)", Ataml()),
    "ataml-tcn-fixed-att": Row("ATAML TCN (fixed A)", Ataml(meta_learn_attention=False)),
    "taml-tcn-skip": Row("TAML TCN + skip", _WITH_SKIP.model_copy(update={"attentive": False})),
    "ataml-tcn-skip-att": Row("ATAML TCN + skip (A)", _WITH_SKIP),
    "ataml-lstm-att": Row("ATAML LSTM (A)", Ataml(encoder="lstm")),
    "maml-tcn-att-finetuned": Row("MAML's start, fine-tuned", FineTunedMaml()),
    "ataml-tcn-att-finetuned": Row("ATAML's start, fine-tuned", FineTunedAtaml()),
    "svm": Row("TF-IDF, SVM", TfIdf(classifier="svm")),
    "naive-bayes": Row("TF-IDF, naive Bayes", TfIdf(classifier="naive-bayes", smoothing=0.1)),
    "knn": Row("TF-IDF, KNN", TfIdf(classifier="knn")),
    "doc2vec-knn": Row("Doc2Vec, KNN", Doc2Vec(classifier="knn")),
    "doc2vec-svm": Row("Doc2Vec, SVM", Doc2Vec(classifier="svm")),
    "doc2vecc-knn": Row("Doc2VecC, KNN", Doc2VecC(classifier="knn")),
    "doc2vecc-svm": Row("Doc2VecC, SVM", Doc2VecC(classifier="svm", svm_cost=0.1)),
    "protonet-untrained": Row("ProtoNet, untrained", UntrainedProtoNet()),
    "protonet": Row("ProtoNet", ProtoNet()),
    "hybrid-protonet": Row("hybrid ProtoNet", HybridProtoNet()),
    "tfidf-ridge": Row("TF-IDF, ridge", TfIdfRidge()),
    "signatures": Row("Distributional Signatures", Signatures()),
    "sentence-prototypes": Row("sentence prototypes", SentencePrototypes()),
    "sentence-r2d2": Row("sentence R2-D2", SentenceR2D2()),
    "sentence-meta": Row("sentence-meta", SentenceMeta()),
    "sentence-meta-e5": Row("sentence-meta on E5", SentenceMeta(sentence_encoder=E5_ENCODER)),
    "sentence-prototypes-names": Row("sentence prototypes + names", SentencePrototypes(label_names=True)),
    "sentence-meta-names": Row("sentence-meta + names", SentenceMeta(label_names=True)),
    "sentence-meta-joint": Row("sentence-meta + names + queries", SentenceJoint()),
    "classifier": Row("the user's classifier", Classifier()),
    "prompt": Row("prompt", Prompt()),
    "constant": Row("best constant answer", Constant()),
    "mean-vectors": Row("mean word vectors", MeanVectors()),
}
