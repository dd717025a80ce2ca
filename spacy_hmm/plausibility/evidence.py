"""The reasons behind a verdict, as typed values. Positions are indices into the sequence."""

from dataclasses import dataclass

from .arguments.finder import Role


@dataclass(frozen=True)
class LinkEvidence:
    """One noun in one role. A link with a word that the tables lack is not judged."""

    role: Role
    head: int  # the verb or adjective
    dependent: int  # the noun
    marker: int  # the preposition or particle, or -1
    sureness: float  # the probability that the words are so related
    plausibility: float | None  # what the sentence would get for this link alone
    count: int  # how often the corpus has the pair, up to 255
    kind: str | None  # the noun's commonest kind, such as "food"
    expected_kinds: tuple[str, ...]  # the kinds that usually fill the role, commonest first


@dataclass(frozen=True)
class Grounds:
    """`order` and `spelling` are what the sentence would get on those grounds alone."""

    start: int
    end: int
    plausibility: float
    order: float
    spelling: float
    links: tuple[LinkEvidence, ...]
