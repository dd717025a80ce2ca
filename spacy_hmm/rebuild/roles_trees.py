"""The relations that a Universal Dependencies treebank holds, in the role finder's terms."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import conllu
import numpy as np
from numpy.typing import NDArray
from smart_open import open as open_compressed

from ..plausibility import roles_relations as relation
from ..plausibility.roles import PENN_TAGS
from ..words import BOUNDARY, normalise

_RELATIONS = {
    "nsubj": relation.SUBJECT,
    "nsubj:xsubj": relation.SUBJECT,
    "nsubj:pass": relation.PASSIVE_SUBJECT,
    "nsubj:pass:xsubj": relation.PASSIVE_SUBJECT,
    "obl:agent": relation.AGENT,
    "obj": relation.OBJECT,
    "iobj": relation.INDIRECT_OBJECT,
}

Edge = tuple[int, int]


@dataclass(frozen=True)
class Trees:
    """A treebank as one sequence. Edges are (verb, argument) positions."""

    words: list[str]
    sequence: NDArray[np.int32]
    tags: NDArray[np.uint8]
    stated: dict[Edge, int]  # in the basic trees, with relative pronouns resolved
    shared: dict[Edge, int]  # only in the enhanced graphs: coordination and infinitives
    implied: dict[Edge, int]  # in neither: the noun that a participle describes
    names: NDArray[np.int32]  # [position] the head of the name that the word is part of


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


def read_trees(path: Path) -> Trees:
    rows = {"": BOUNDARY}
    sequence, tags, names = [BOUNDARY], [0], [0]
    tag_ids = {tag: index for index, tag in enumerate(PENN_TAGS)}
    stated: dict[Edge, int] = {}
    shared: dict[Edge, int] = {}
    implied: dict[Edge, int] = {}
    with open_compressed(path, encoding="utf-8") as file:
        for tree in map(_Tree, conllu.parse_incr(file)):
            offset = len(sequence) - 1
            for index, token in tree.tokens.items():
                sequence.append(rows.setdefault(token["form"], len(rows)))
                tags.append(tag_ids.get(token["xpos"], 0))
                in_name = token["deprel"] in ("flat", "goeswith")
                names.append(offset + (token["head"] if in_name else index))
            for edges, found in (
                (stated, tree.stated()),
                (shared, tree.shared()),
                (implied, tree.implied()),
            ):
                edges.update(((offset + v, offset + a), related) for (v, a), related in found)
            names.append(len(sequence))
            sequence.append(BOUNDARY)
            tags.append(0)
    return Trees(
        normalise(rows),
        np.array(sequence, np.int32),
        np.array(tags, np.uint8),
        stated,
        {edge: related for edge, related in shared.items() if edge not in stated},
        implied,
        np.array(names, np.int32),
    )
