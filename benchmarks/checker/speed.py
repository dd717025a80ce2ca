"""The checker's speed beside KenLM's, with the same n-gram model and the same Docs."""

import tempfile
from functools import partial
from pathlib import Path

from ..harness.gold import count_tokens
from ..harness.inputs import english
from ..harness.report import Table
from ..harness.timing import COMPARISON, compared, on_docs, repeating


def ngram_checker():
    nlp = english()
    nlp.add_pipe("semantic_checker", config={"method": "ngram"})
    return nlp


def bundled_ngrams_in_kenlm():
    import kenlm  # Not at the top: --floors runs without the peers.

    config = kenlm.Config()
    config.show_progress = False
    config.arpa_complain = kenlm.ARPALoadComplain.NONE
    with tempfile.TemporaryDirectory() as folder:
        arpa = Path(folder, "bundled.arpa")
        ngram_checker().get_pipe("semantic_checker").tables.ngrams.to_arpa(arpa)
        return kenlm.Model(str(arpa), config)


def rows(setup):
    docs, model = setup.paragraph_docs, bundled_ngrams_in_kenlm()

    def score():
        return [model.score(" ".join([token.lower_ for token in doc])) for doc in docs]

    peer = repeating(score)._replace(tokens=count_tokens(docs))
    full = on_docs(partial(english, "hmm_tagger", "semantic_checker"), docs, untimed=1)
    yield compared('`"full"`, on tagged paragraphs', full, "KenLM", peer, setup.repeats)
    ngram = on_docs(ngram_checker, docs)
    yield compared('`"ngram"`, on paragraphs', ngram, "KenLM", peer, setup.repeats)


TABLE = Table(["Method", *COMPARISON[1:]], rows)
