"""The factories and registries. Every spaCy pipeline imports this, so it imports little."""

from collections.abc import Callable
from typing import Any

import catalogue
from spacy.language import Language, create_tokenizer
from spacy.pipeline import Pipe
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc
from spacy.util import registry

from ..tokenizer import REGISTERED_NAME

hmm_estimators = catalogue.create("spacy", "hmm_estimators", entry_points=True)
# Configs only resolve registries that are attributes of spaCy's.
registry.hmm_estimators = hmm_estimators  # type: ignore[attr-defined]

Scorer = Callable[..., dict[str, Any]]


@registry.tokenizers(REGISTERED_NAME)
def make_tokenizer(longest_chunk: int | None = None) -> Callable[[Language], Callable[[str], Doc]]:
    from ..tokenizer.quick import QuickTokenizer

    def create(nlp: Language) -> QuickTokenizer:
        return QuickTokenizer.like(create_tokenizer()(nlp), nlp.vocab, longest_chunk=longest_chunk)

    return create


@hmm_estimators.register("spacy_hmm.Counted.v1")
def make_counted(ngram: int = 3, smoothing: bool = True) -> Callable[..., Any]:
    from ..hmm.counted.estimator import Counted

    return Counted(ngram=ngram, smoothing=smoothing)


@hmm_estimators.register("spacy_hmm.Discriminative.v1")
def make_discriminative(epochs: int = 0, seed: int = 0) -> Callable[..., Any]:
    from ..hmm.crf.estimator import Discriminative

    return Discriminative(epochs=epochs, seed=seed)


@Language.factory(
    "hmm_senter",
    assigns=["token.is_sent_start", "doc.sents"],
    default_config={"scorer": {"@scorers": "spacy.senter_scorer.v1"}},
    default_score_weights={"sents_f": 1.0, "sents_p": 0.0, "sents_r": 0.0},
)
def make_hmm_senter(nlp: Language, name: str, scorer: Scorer | None) -> Pipe:
    from .senter import HmmSenter

    return HmmSenter(nlp.vocab, name, scorer=scorer)


@registry.scorers("spacy_hmm.tagger_scorer.v1")
def make_tagger_scorer() -> Scorer:
    from .tagger.component import score_tags

    return score_tags


@Language.factory(
    "hmm_tagger",
    assigns=["token.tag", "token.pos", "token.morph", "token._.tag_probs"],
    default_config={
        "estimator": {"@hmm_estimators": "spacy_hmm.Discriminative.v1"},
        "overwrite": False,
        "scorer": {"@scorers": "spacy_hmm.tagger_scorer.v1"},
    },
    default_score_weights={"tag_acc": 0.5, "pos_acc": 0.5, "morph_acc": 0.0},
)
def make_hmm_tagger(
    nlp: Language, name: str, estimator: Callable[..., Any], overwrite: bool, scorer: Scorer | None
) -> Pipe:
    from .tagger.component import HmmTagger

    tokenizer = None if isinstance(nlp.tokenizer, Tokenizer) else nlp.tokenizer
    return HmmTagger(
        nlp.vocab,
        name,
        estimator=estimator,
        overwrite=overwrite,
        scorer=scorer,
        tokenizer=tokenizer,
    )


@Language.factory(
    "hmm_lemmatizer",
    assigns=["token.lemma"],
    default_config={"overwrite": False, "scorer": {"@scorers": "spacy.lemmatizer_scorer.v1"}},
    default_score_weights={"lemma_acc": 1.0},
)
def make_hmm_lemmatizer(nlp: Language, name: str, overwrite: bool, scorer: Scorer | None) -> Pipe:
    from .lemmatizer import HmmLemmatizer

    return HmmLemmatizer(nlp.vocab, name, overwrite=overwrite, scorer=scorer)


@registry.scorers("spacy_hmm.checker_scorer.v1")
def make_checker_scorer() -> Scorer:
    from .checker.scorer import score_plausibility

    return score_plausibility


@Language.factory(
    "semantic_checker",
    assigns=[
        "doc.spans",
        "doc._.plausibility",
        "doc._.is_plausible",
        "doc._.sentence_scores",
        "doc._.perplexity",
        "span._.plausibility",
        "token._.surprisal",
    ],
    default_config={
        "method": None,  # as saved, or else "full"
        "threshold": None,  # as saved, or else 0.5
        "scorer": {"@scorers": "spacy_hmm.checker_scorer.v1"},
    },
    # Most dev sets have no plausibility labels, so these take no part in choosing the best model.
    # Perplexity is left out: a package's README would print it as a percentage.
    default_score_weights={
        "plausibility_acc": None,
        "plausibility_p": None,
        "plausibility_r": None,
        "plausibility_f": None,
        "plausibility_auc": None,
        "plausibility_pair_acc": None,
        "plausibility_confusion": None,
    },
)
def make_semantic_checker(
    nlp: Language, name: str, method: str | None, threshold: float | None, scorer: Scorer | None
) -> Pipe:
    from .checker.component import SemanticChecker

    return SemanticChecker(nlp.vocab, name, method=method, threshold=threshold, scorer=scorer)
