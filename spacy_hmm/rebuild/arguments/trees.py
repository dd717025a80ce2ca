"""The relations that a Universal Dependencies treebank holds, in the role finder's terms."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import conllu
import numpy as np

from ...plausibility.arguments import relations as relation
from ...plausibility.arguments.finder import PENN_TAGS
from ...plausibility.model import PennText
from ...sequences import as_sequence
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


@dataclass
class Trees:
    """Annotated sentences as one sequence. Words are numbered by position."""

    sentences: list[list[str]] = field(default_factory=list)
    tags: list[int] = field(default_factory=lambda: [0])
    # For each word, the head of the name that it is part of, where that is another word.
    names: dict[int, int] = field(default_factory=dict)
    stated: Edges = field(default_factory=dict)  # in the basic tree, relative pronouns resolved
    shared: Edges = field(default_factory=dict)  # in the enhanced graph
    implied: Edges = field(default_factory=dict)  # in neither: the noun that a participle describes

    def add(self, words: list[str], tags: Iterable[str]) -> int:
        """Add a sentence, and return the position of the BOUNDARY before it."""
        self.sentences.append(normalise(words))
        self.tags += [*(PENN_TAGS.index(tag) if tag in PENN_TAGS else 0 for tag in tags), 0]
        return len(self.tags) - len(words) - 2

    def text(self) -> PennText:
        return PennText(*as_sequence(self.sentences), np.array(self.tags, np.uint8))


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


def shifted(edges: Iterable[tuple[Edge, int]], offset: int) -> Edges:
    return {(offset + verb, offset + noun): related for (verb, noun), related in edges}


def read_trees(path: Path) -> Trees:
    trees = Trees()
    for tree in map(_Tree, conllu.parse("\n".join(read_lines(path)))):
        tokens = tree.tokens.values()
        at = trees.add([token["form"] for token in tokens], (token["xpos"] for token in tokens))
        in_names = (token for token in tokens if token["deprel"] in ("flat", "goeswith"))
        trees.names |= {at + token["id"]: at + token["head"] for token in in_names}
        trees.stated |= shifted(tree.stated(), at)
        trees.shared |= shifted(tree.shared(), at)
        trees.implied |= shifted(tree.implied(), at)
    return trees
