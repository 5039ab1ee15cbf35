"""The methods by name. Reading a method's label and settings here imports none of its code."""

from dataclasses import dataclass
from pkgutil import resolve_name

from fewshot_lib.methods.protocol import Method
from fewshot_lib.methods.settings.base import Settings
from fewshot_lib.methods.settings.baselines import (
    ConstantSettings,
    Doc2VecCSettings,
    Doc2VecSettings,
    FineTunedAtamlSettings,
    FineTunedMamlSettings,
    MeanVectorsSettings,
    PretrainedSettings,
    RandomSettings,
    SupervisedSettings,
    TfIdfRidgeSettings,
    TfIdfSettings,
    UlmfitSettings,
)
from fewshot_lib.methods.settings.papers import (
    AtamlSettings,
    HybridProtoNetSettings,
    MamlSettings,
    ProtoNetSettings,
    UntrainedProtoNetSettings,
)
from fewshot_lib.methods.settings.sentence import (
    SentenceJointSettings,
    SentenceMetaSettings,
    SentencePrototypesSettings,
    SentenceR2D2Settings,
)
from fewshot_lib.methods.settings.signatures import SignaturesSettings


@dataclass(frozen=True)
class Row:
    """A method as a table names it. `settings` may be a whole `Method`, whose fields are its settings."""

    label: str
    settings: Settings

    @property
    def method(self) -> Method:
        """The method itself. This imports its code, and with it torch."""
        if isinstance(self.settings, Method):
            return self.settings
        return resolve_name(self.settings.implementation)(**self.settings.model_dump())

    @property
    def class_name(self) -> str:
        """The name of the method's class, which rows that differ only in their settings share."""
        if isinstance(self.settings, Method):
            return type(self.settings).__name__
        return self.settings.implementation.partition(":")[2]


METHODS = {
    "random-tcn": Row("random TCN", RandomSettings(attentive=False)),
    "random-tcn-att": Row("random TCN (A)", RandomSettings()),
    "random-emb-att": Row("random E (A)", RandomSettings(encoder="embeddings")),
    "pretrained-tcn": Row("pretrained TCN", PretrainedSettings(attentive=False)),
    "pretrained-tcn-att": Row("pretrained TCN (A)", PretrainedSettings()),
    "supervised-tcn-att": Row("supervised TCN (A)", SupervisedSettings()),
    "ulmfit": Row("ULMFiT (small)", UlmfitSettings()),
    "maml-tcn": Row("MAML TCN", MamlSettings(attentive=False)),
    "maml-tcn-att": Row("MAML TCN (A)", MamlSettings()),
    "maml-emb-att": Row("MAML E (A)", MamlSettings(encoder="embeddings")),
    "taml-tcn": Row("TAML TCN", AtamlSettings(attentive=False)),
    "ataml-tcn-att": Row("ATAML TCN (A)", AtamlSettings()),
    "ataml-tcn-fixed-att": Row("ATAML TCN (fixed A)", AtamlSettings(meta_learn_attention=False)),
    "ataml-lstm-att": Row("ATAML LSTM (A)", AtamlSettings(encoder="lstm")),
    "maml-tcn-att-finetuned": Row("MAML's start, fine-tuned", FineTunedMamlSettings()),
    "ataml-tcn-att-finetuned": Row("ATAML's start, fine-tuned", FineTunedAtamlSettings()),
    "svm": Row("TF-IDF, SVM", TfIdfSettings(classifier="svm")),
    "naive-bayes": Row("TF-IDF, naive Bayes", TfIdfSettings(classifier="naive-bayes", smoothing=0.1)),
    "knn": Row("TF-IDF, KNN", TfIdfSettings(classifier="knn")),
    "doc2vec-knn": Row("Doc2Vec, KNN", Doc2VecSettings(classifier="knn")),
    "doc2vec-svm": Row("Doc2Vec, SVM", Doc2VecSettings(classifier="svm")),
    "doc2vecc-knn": Row("Doc2VecC, KNN", Doc2VecCSettings(classifier="knn")),
    "doc2vecc-svm": Row("Doc2VecC, SVM", Doc2VecCSettings(classifier="svm", svm_cost=0.1)),
    "protonet-untrained": Row("ProtoNet, untrained", UntrainedProtoNetSettings()),
    "protonet": Row("ProtoNet", ProtoNetSettings()),
    "hybrid-protonet": Row("hybrid ProtoNet", HybridProtoNetSettings()),
    "tfidf-ridge": Row("TF-IDF, ridge", TfIdfRidgeSettings()),
    "signatures": Row("Distributional Signatures", SignaturesSettings()),
    "sentence-prototypes": Row("sentence prototypes", SentencePrototypesSettings()),
    "sentence-r2d2": Row("sentence R2-D2", SentenceR2D2Settings()),
    "sentence-meta": Row("sentence-meta", SentenceMetaSettings()),
    "sentence-prototypes-names": Row(
        "sentence prototypes + names", SentencePrototypesSettings(label_names=True)
    ),
    "sentence-meta-names": Row("sentence-meta + names", SentenceMetaSettings(label_names=True)),
    "sentence-meta-joint": Row("sentence-meta + names + queries", SentenceJointSettings()),
    "constant": Row("best constant answer", ConstantSettings()),
    "mean-vectors": Row("mean word vectors", MeanVectorsSettings()),
}
