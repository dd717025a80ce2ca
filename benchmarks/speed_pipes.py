"""The components' throughput beside their peers, on a first pass and on words already met."""

import tempfile
from functools import partial
from pathlib import Path

import kenlm
from gold import UPOS, count_tokens, thinned
from models import Recipe, both_components, bundled_tagger, english, ngram_checker, spacy_tagger
from peers import Rustling
from report import Table, Target, at_most, judged, rounded
from timing import best_speeds, on_docs, on_texts, on_words, repeating

SPACY_TOKENS = 25_000


def compare(setup, peer_name, peer, contenders):
    """`contenders` maps a row's name to ours and its target.

    A target with an upper bound is for the ratio of times, and any other for that of speeds.
    """
    ours = [contender for contender, _ in contenders.values()]
    theirs, *speeds = best_speeds([peer, *ours], setup.repeats, passes=2) / 1000
    for (name, (_, target)), speed in zip(contenders.items(), speeds, strict=True):
        ratios = theirs / speed if target.at_most else speed / theirs
        first, second = (map(rounded, each) for each in zip(speed, theirs, ratios, strict=True))
        yield [name, peer_name, *first, *judged(ratios[0], target), *second]


def tagger_rows(setup):
    for kind, docs, target in (
        ("paragraphs", setup.paragraph_docs, 200),
        ("sentences", setup.sentence_docs, 100),
    ):
        peer = on_docs(spacy_tagger, thinned(docs, SPACY_TOKENS))
        ours = {f"`hmm_tagger.pipe`, {kind}": (on_docs(bundled_tagger, docs), Target(target))}
        yield from compare(setup, "en_core_web_sm's tok2vec and tagger", peer, ours)


def upos_rows(setup):
    docs, (rustling, _) = setup.paragraph_docs, setup.trained_peer(Rustling, UPOS)
    tagger = on_docs(setup.trained(Recipe("en_ewt", UPOS)).reloaded, docs)
    ours = {"`hmm_tagger.pipe`, paragraphs, a UPOS model": (tagger, Target(2))}
    peer = on_words(rustling.reloaded, docs)
    yield from compare(setup, "rustling's HMM, on ready lists of words", peer, ours)


def bundled_ngrams_in_kenlm():
    config = kenlm.Config()
    config.show_progress = False
    config.arpa_complain = kenlm.ARPALoadComplain.NONE
    with tempfile.TemporaryDirectory() as folder:
        arpa = Path(folder, "bundled.arpa")
        ngram_checker().get_pipe("semantic_checker").tables.ngrams.to_arpa(arpa)
        return kenlm.Model(str(arpa), config)


def checker_rows(setup):
    docs, model = setup.paragraph_docs, bundled_ngrams_in_kenlm()

    def score():
        return [model.score(" ".join([token.lower_ for token in doc])) for doc in docs]

    ours = {
        '`semantic_checker.pipe`, `"ngram"`, paragraphs': (on_docs(ngram_checker, docs), Target(2)),
        '`semantic_checker.pipe`, `"full"`, tagged paragraphs': (
            on_docs(both_components, docs, untimed=1),
            Target(1),
        ),
    }
    peer = repeating(score)._replace(tokens=count_tokens(docs))
    yield from compare(setup, "KenLM, with the same model and Docs", peer, ours)


def text_rows(setup):
    piped = partial(on_texts, docs=setup.paragraph_docs)
    ours = {
        "`nlp.pipe(texts)`, tagger": (piped(bundled_tagger), Target(0.8)),
        "`nlp.pipe(texts)`, both components": (piped(both_components), Target(0.6)),
    }
    yield from compare(setup, "the tokenizer alone", piped(english), ours)


def call_rows(setup):
    called = partial(on_texts, docs=setup.sentence_docs, one_a_call=True)
    name = "`nlp(sentence)`, both components; the ratio is of times"
    ours = {name: (called(both_components), at_most(3))}
    yield from compare(setup, '`spacy.blank("en")`', called(english), ours)


TABLE = Table(
    [
        *("Interface", "Peer", "k tokens/s:", "Peer's:", "Ratio:", "Target:", "Met"),
        *("Words already met, k tokens/s:", "Peer's:", "Ratio:"),
    ],
    {
        "tagger": tagger_rows,
        "upos": upos_rows,
        "checker": checker_rows,
        "texts": text_rows,
        "calls": call_rows,
    },
)
