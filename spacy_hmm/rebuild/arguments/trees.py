"""The relations that a Universal Dependencies treebank holds, in the role finder's terms."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import conllu
import numpy as np
from numpy.typing import NDArray

from ...ngram.build.estimation import as_sequence
from ...plausibility.arguments import relations as relation
from ...plausibility.arguments.finder import PENN_TAGS
from ...text import read_lines
from ...words import normalise

_RELATIONS = {
    "nsubj": relation.SUBJECT,
    "nsubj:xsubj": relation.SUBJECT,
    "nsubj:pass": relation.PASSIVE_SUBJECT,
    "nsubj:pass:xsubj": relation.PASSIVE_SUBJECT,
    "obl:agent": relation.AGENT,
    "obj": relation.OBJECT,
    "iobj": relation.INDIRECT_OBJECT,
}

Edge = tuple[int, int]  # the verb and its argument
Edges = dict[Edge, int]  # to their relation


@dataclass(frozen=True)
class Annotated:
    """A sentence, whose words are numbered from 1."""

    words: list[str]
    tags: list[str]
    names: list[int]  # for each word, the head of the name that it is part of, or else itself
    stated: Edges  # in the basic tree, with relative pronouns resolved
    shared: Edges = field(default_factory=dict)  # only in the enhanced graph
    implied: Edges = field(default_factory=dict)  # in neither: the noun that a participle describes


@dataclass(frozen=True)
class Trees:
    """Annotated sentences as one sequence. Words are numbered by position."""

    words: list[str]
    sequence: NDArray[np.int32]
    tags: NDArray[np.uint8]
    names: list[int]
    stated: Edges
    shared: Edges
    implied: Edges


class _Tree:
    def __init__(self, tokens: Iterable[conllu.Token]) -> None:
        self.tokens = {token["id"]: token for token in tokens if isinstance(token["id"], int)}
        self.children: dict[tuple[int, str], list[int]] = defaultdict(list)
        for index, token in self.tokens.items():
            self.children[token["head"], token["deprel"]].append(index)

    def enhanced(self, index: int) -> list[tuple[str, int]]:
        return [edge for edge in self.tokens[index]["deps"] or [] if edge[1] in self.tokens]

    def antecedent(self, index: int) -> int:
        return next((head for label, head in self.enhanced(index) if label == "ref"), index)

    def copula(self, index: int) -> int | None:
        if own := self.children[index, "cop"]:
            return own[-1]
        token = self.tokens[index]
        shares = token["deprel"] == "conj" and token["upos"] != "VERB"
        return self.copula(token["head"]) if shares else None

    def edge(self, label: str, head: int, index: int) -> Iterator[tuple[Edge, int]]:
        """The trees make Y the head of "X is Y". Here it is the verb."""
        related = _RELATIONS.get(label)
        if related is None and label.startswith("obl") and self.children[index, "case"]:
            related = relation.OBLIQUE
        verb = self.copula(head) if related == relation.SUBJECT else None
        if related and (verb or self.tokens[head]["xpos"].startswith(("VB", "MD"))):
            yield (verb or head, self.antecedent(index)), related

    def stated(self) -> Iterator[tuple[Edge, int]]:
        for index, token in self.tokens.items():
            head = token["head"]
            yield from self.edge(token["deprel"], head, index)
            if verb := self.copula(index):
                has_preposition = self.children[index, "case"]
                yield (verb, index), relation.OBLIQUE if has_preposition else relation.COMPLEMENT
            elif token["deprel"] == "xcomp" and token["upos"] in ("ADJ", "NOUN", "PROPN"):
                others = ("obj", "nsubj:pass", "aux:pass")
                if not any(self.children[head, label] for label in others):
                    yield (head, index), relation.COMPLEMENT

    def shared(self) -> Iterator[tuple[Edge, int]]:
        for index in self.tokens:
            for label, head in self.enhanced(index):
                yield from self.edge(label, head, index)

    def implied(self) -> Iterator[tuple[Edge, int]]:
        voices = {"VBG": relation.SUBJECT, "VBN": relation.PASSIVE_SUBJECT}
        for index, token in self.tokens.items():
            bare = not any(self.children[index, label] for label in ("mark", "nsubj", "aux:pass"))
            if token["deprel"] == "acl" and token["xpos"] in voices and bare:
                yield (index, token["head"]), voices[token["xpos"]]


def read_treebank(path: Path) -> Iterator[Annotated]:
    for tree in map(_Tree, conllu.parse("\n".join(read_lines(path)))):
        tokens = tree.tokens.values()
        stated = dict(tree.stated())
        yield Annotated(
            words=[token["form"] for token in tokens],
            tags=[token["xpos"] for token in tokens],
            names=[t["head"] if t["deprel"] in ("flat", "goeswith") else t["id"] for t in tokens],
            stated=stated,
            shared={edge: related for edge, related in tree.shared() if edge not in stated},
            implied=dict(tree.implied()),
        )


def _shifted(edges: Edges, offset: int) -> Edges:
    return {(offset + verb, offset + noun): related for (verb, noun), related in edges.items()}


def join(annotated: Iterable[Annotated]) -> Trees:
    sentences = list(annotated)
    numbers = {tag: number for number, tag in enumerate(PENN_TAGS)}
    tags, names = [0], [0]
    stated: Edges = {}
    shared: Edges = {}
    implied: Edges = {}
    for sentence in sentences:
        offset = len(tags) - 1
        tags += [*(numbers.get(tag, 0) for tag in sentence.tags), 0]
        names += [*(offset + name for name in sentence.names), 0]
        stated |= _shifted(sentence.stated, offset)
        shared |= _shifted(sentence.shared, offset)
        implied |= _shifted(sentence.implied, offset)
    words, sequence = as_sequence(sentence.words for sentence in sentences)
    return Trees(
        normalise(words), sequence, np.array(tags, np.uint8), names, stated, shared, implied
    )
