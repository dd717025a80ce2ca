"""CoNLL-U, as universaldependencies.org/format.html defines it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import tee

from ..errors import InputError
from .annotated import NO_FEATURES, UNIVERSAL_TAGS, Sentence, Word, check_features

_COLUMNS = 10
_RANGE = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")
_EMPTY_NODE = re.compile(r"[0-9]+\.[0-9]+")
_NEW_PARAGRAPH = re.compile(r"#\s*new(par|doc)\b")
_POS = {tag: tag for tag in UNIVERSAL_TAGS} | {"_": "", "CONJ": "CCONJ"}  # CONJ: UD version 1


@dataclass(frozen=True)
class _MultiwordToken:
    start: int
    stop: int
    text: str
    space: bool
    line: int


@dataclass
class _Block:
    """The lines of one sentence."""

    opens_paragraph: bool = False
    words: Sentence = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    tokens: list[_MultiwordToken] = field(default_factory=list)


def parse_conllu(
    lines: Iterable[str], name: str, *, syntactic_words: bool = False
) -> Iterator[Sentence]:
    """The sentences of a CoNLL-U file. `read_treebank` says what becomes of multiword tokens."""
    ahead, blocks = tee(_blocks(lines, name))
    # "_" under FEATS means "no features" in a file that has some, and else "not annotated".
    has_features = any(word.morph not in ("", NO_FEATURES) for b in ahead for word in b.words)
    del ahead  # or tee would keep every block for it
    for block in blocks:
        _check_references(block, name)
        if block.opens_paragraph:
            yield []
        words = _spell_tokens(block, syntactic_words) if block.tokens else block.words
        yield words if has_features else [word._replace(morph="") for word in words]


def _blocks(lines: Iterable[str], name: str) -> Iterator[_Block]:
    """IDs, and not blank lines, end a sentence: editors lose and double blank lines."""
    block, opens_paragraph = _Block(), False
    for number, line in enumerate(lines, 1):
        line = line.strip()
        if not line or line[0] == "#":
            opens_paragraph |= bool(_NEW_PARAGRAPH.match(line))
            continue
        fields = line.split("\t")
        if len(fields) != _COLUMNS:
            cause = f"CoNLL-U has {_COLUMNS} columns with tabs between, but this has {len(fields)}"
            raise InputError(name, number, cause)
        word_id = fields[0]
        if block.words and (word_id == "1" or word_id.startswith("1-")):
            yield block
            block = _Block()
        if opens_paragraph:
            block.opens_paragraph, opens_paragraph = True, False
        position = len(block.words)
        if word_id == str(position + 1):
            block.words.append(_word(fields, position, name, number))
            block.lines.append(number)
        elif (span := _RANGE.fullmatch(word_id)) and int(span[1]) == position + 1:
            token = _MultiwordToken(position, int(span[2]), fields[1], _space(fields[9]), number)
            block.tokens.append(token)
        elif not _EMPTY_NODE.fullmatch(word_id):
            cause = f"the ID is {word_id[:20]!r} where {position + 1} is due; is a line missing?"
            raise InputError(name, number, cause)
    if block.words or block.tokens:
        yield block


def _space(misc: str) -> bool:
    return "SpaceAfter=No" not in misc or "SpaceAfter=No" not in misc.split("|")


def _word(fields: list[str], position: int, name: str, number: int) -> Word:
    _, text, lemma, upos, tag, morph, head, dep, _, misc = fields
    pos = _POS.get(upos)
    if not text:
        raise InputError(name, number, "the FORM column is empty")
    if pos is None:
        cause = f"{upos[:20]!r} is no universal POS tag; other tag sets go in column 5, XPOS"
        raise InputError(name, number, cause)
    if morph == NO_FEATURES:
        morph = morph if pos or tag != "_" else ""
    else:
        check_features(morph, name, number)
    if head == "_":
        dep, offset = "", 0
    elif head == "0":
        dep, offset = "ROOT", 0
    elif head.isdecimal() and len(head) < 10:
        dep, offset = dep if dep != "_" else "dep", int(head) - 1 - position
    else:
        raise InputError(name, number, f"the HEAD {head[:20]!r} is neither a word's ID, 0 nor _")
    if lemma == "_" and text != "_":
        lemma = ""
    return Word(text, _space(misc), tag if tag != "_" else "", pos, morph, lemma, dep, offset)


def _check_references(block: _Block, name: str) -> None:
    length = len(block.words)
    for position, word in enumerate(block.words):
        if not 0 <= position + word.head < length:
            cause = (
                f"the HEAD is {position + word.head + 1}, but the sentence has {length} words; "
                "is it cut off?"
            )
            raise InputError(name, block.lines[position], cause)
    covered = 0
    for token in block.tokens:
        if not (token.text and covered <= token.start < token.stop <= length):
            cause = (
                f"the multiword token {token.start + 1}-{token.stop} must have a FORM and cover "
                f"words of its own among the sentence's {length}"
            )
            raise InputError(name, token.line, cause)
        covered = token.stop


def _spell_tokens(block: _Block, syntactic_words: bool) -> Sentence:
    """Give the words of each multiword token the token's own text and spacing."""
    words = list(block.words)
    hosts = list(range(len(words)))
    for token in block.tokens:
        parts = words[token.start : token.stop]
        if _spells(parts, token.text):
            offset = 0
            for position, part in enumerate(parts, token.start):
                text = token.text[offset : offset + len(part.text)]
                words[position] = part._replace(text=text, space=False)
                offset += len(text)
        elif not syntactic_words:
            host = _host(words, token)
            hosts[token.start : token.stop] = [host] * len(parts)
            morph = _merged_features([*parts, words[host]])
            words[host] = words[host]._replace(text=token.text, morph=morph)
        last = hosts[token.stop - 1]
        words[last] = words[last]._replace(space=token.space)
    return _keep_hosts(words, hosts)


def _spells(parts: Sentence, text: str) -> bool:
    joined = "".join(part.text for part in parts)
    return len(joined) == len(text) and joined.lower() == text.lower()


def _host(words: Sentence, token: _MultiwordToken) -> int:
    """The position of the token's first word that depends on no other of its words."""
    span = range(token.start, token.stop)
    free = (i for i in span if words[i].head == 0 or i + words[i].head not in span)
    return next(free, token.start)


def _merged_features(words: Sentence) -> str:
    """All the words' features; where they disagree, the last word's."""
    lists = [word.morph for word in words if word.morph not in ("", NO_FEATURES)]
    features = dict(feature.split("=") for morph in lists for feature in morph.split("|"))
    return "|".join(map("=".join, sorted(features.items()))) or words[-1].morph


def _keep_hosts(words: Sentence, hosts: list[int]) -> Sentence:
    """Drop the words that were merged into another, and point heads at what is left."""
    kept = {host: position for position, host in enumerate(dict.fromkeys(hosts))}
    if len(kept) == len(words):
        return words
    return [
        words[host]._replace(head=kept[hosts[host + words[host].head]] - position)
        for host, position in kept.items()
    ]
