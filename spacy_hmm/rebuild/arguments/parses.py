"""More examples for the role finder: plain text as one of spaCy's English pipelines parses it.

The treebank is web text with few questions and little narration. These model-labelled parses fill
the gap, after their labels are brought into line with the treebank's.
"""

import random
from collections.abc import Iterable, Iterator

import spacy
from spacy.tokens import Doc, Token

from ...plausibility.arguments import relations as relation
from ...text import read_lines
from ..inputs import PRETRAINED, Inputs
from .grammar import WORD_CLASSES
from .trees import Edge, Trees, shifted

# How many words to take from each file of the corpus.
SAMPLE = {
    "tatoeba": 250_000,
    "commonvoice": 60_000,
    "storybooks": 40_000,
    "coco-captions": 20_000,
    "simplewiki": 100_000,
    "enwiki-01": 100_000,
    "fiction-01": 100_000,
}

_TELLING = set(WORD_CLASSES["telling"].split())
_USING = ("use", "uses", "used", "using")
_SUBJECTS = ("nsubj", "nsubjpass")


def parse_sample(inputs: Inputs) -> Iterator[Doc]:
    nlp = spacy.load(PRETRAINED, enable=["tok2vec", "tagger", "parser"])
    for name, words in SAMPLE.items():
        lines = list(read_lines(inputs.corpus(name)))
        random.Random(0).shuffle(lines)
        for doc in nlp.pipe((" ".join(line.split()) for line in lines), batch_size=64):
            yield doc
            if (words := words - len(doc)) <= 0:
                break


def _children(head: Token, *labels: str) -> list[Token]:
    return [child for child in head.children if child.dep_ in labels]


def _referents(verb: Token, noun: Token) -> list[Token]:
    """The noun and its conjuncts, or what a relative pronoun stands for."""
    if verb.dep_ == "relcl" and noun.tag_ in ("WDT", "WP"):
        return [verb.head]
    return [noun, *(other for other in noun.conjuncts if other.i > noun.i)]


def _subjects(verb: Token) -> list[Token]:
    if own := _children(verb, *_SUBJECTS):
        return _referents(verb, own[-1])
    if verb.dep_ == "acl" and verb.tag_ in ("VBG", "VBN"):
        return [verb.head]
    if verb.dep_ == "xcomp":
        head = verb.head.head if verb.head.dep_ == "acomp" else verb.head
        objects = _children(head, "dobj")
        # In "She used a knife to cut it", the object is not who cuts.
        return objects if objects and head.lower_ not in _USING else _subjects(head)
    return _subjects(verb.head) if verb.dep_ == "conj" else []


def _is_passive(verb: Token) -> bool:
    if _children(verb, "auxpass"):
        return True
    if verb.tag_ != "VBN" or _children(verb, "aux", "nsubj"):
        return False
    return verb.dep_ == "acl" or (verb.dep_ == "conj" and _is_passive(verb.head))


def _is_tenseless(clause: Token) -> bool:
    verbs = [clause, *_children(clause, "aux", "auxpass")]
    return not any(verb.tag_ in ("VBD", "VBP", "VBZ", "MD") for verb in verbs)


def _arguments(verb: Token) -> Iterator[tuple[Token, int]]:
    """All but the subjects. The treebank makes "him" an object in "We saw him go"."""
    tells = verb.lower_ in _TELLING and _children(verb, "xcomp", "ccomp", "prep")
    for child in verb.children:
        if child.dep_ == "dobj":
            yield child, relation.INDIRECT_OBJECT if tells else relation.OBJECT
        elif child.dep_ in ("prep", "agent", "dative") and (nouns := _children(child, "pobj")):
            yield nouns[0], relation.AGENT if child.dep_ == "agent" else relation.OBLIQUE
        elif child.dep_ == "dative":
            yield child, relation.INDIRECT_OBJECT
        elif child.dep_ == "attr" and _children(verb, "expl"):
            yield child, relation.SUBJECT
        elif child.dep_ in ("attr", "acomp", "oprd") and not _children(verb, "dobj", "auxpass"):
            yield child, relation.COMPLEMENT
        elif child.dep_ == "ccomp" and _is_tenseless(child):
            yield from ((noun, relation.OBJECT) for noun in _children(child, *_SUBJECTS))


def _edges(verb: Token) -> Iterator[tuple[Edge, int]]:
    voice = relation.PASSIVE_SUBJECT if _is_passive(verb) else relation.SUBJECT
    found = [(noun, voice) for noun in _subjects(verb)]
    found += [
        (each, related) for noun, related in _arguments(verb) for each in _referents(verb, noun)
    ]
    # "The cake she ate": the parser leaves the object out.
    is_bare = verb.left_edge.tag_[0] != "W" and not _children(verb, "mark")
    if verb.dep_ == "relcl" and is_bare and {related for _, related in found} == {relation.SUBJECT}:
        found.append((verb.head, relation.OBJECT))
    return (((verb.i, noun.i), related) for noun, related in found)


def parsed_trees(docs: Iterable[Doc]) -> Trees:
    trees = Trees()
    for sentence in (sentence for doc in docs for sentence in doc.sents):
        at = trees.add([token.text for token in sentence], (token.tag_ for token in sentence))
        for verb in (token for token in sentence if token.tag_.startswith("VB")):
            trees.stated |= shifted(_edges(verb), at + 1 - sentence.start)
    return trees
