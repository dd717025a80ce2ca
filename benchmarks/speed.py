"""Time every interface beside its peers, in one run on one core, by CPU time.

    python benchmarks/speed.py DATA [NAME...] [--text FILE] [--plot FILE]

The text is that of en_ewt's dev and test splits and of en_pud, which the bundled tables were not
trained on. Each timing starts from a new pipeline, after one short call that loads its tables and
kernels. Needs Linux, the `benchmarks` extra and en_core_web_sm. `cli.py` times the commands.
"""

import os
import platform
from functools import cache, cached_property, partial
from pathlib import Path

import speed_features
import speed_hmm
import speed_pipes
import speed_starting
import speed_taggers
from gold import count_tokens
from models import Setup, english
from peers import training_lists
from report import make_parser, print_tables
from timing import timed

from spacy_hmm.corpora.passages import read_texts

SPLITS = [("en_ewt", "dev"), ("en_ewt", "test"), ("en_pud", "test")]
PARAGRAPH = 5  # sentences
TABLES = {
    "pipes": speed_pipes.TABLE,
    "starting": speed_starting.TABLE,
    "training": speed_taggers.TRAINING_TABLE,
    "taggers": speed_taggers.TABLE,
    "hmm": speed_hmm.TABLE,
    "growth": speed_features.TABLE,
}


class SpeedSetup(Setup):
    """Adds the trained peers, and the text as Docs that have only been tokenised."""

    def __init__(self, arguments):
        super().__init__(arguments)
        self.trained_peer = cache(self._train_peer)
        if arguments.text:
            paragraphs = list(read_texts([arguments.text]))
            cut = english("sentencizer").pipe(paragraphs)
            sentences = [sentence.text for doc in cut for sentence in doc.sents]
        else:
            sentences = [doc.text.strip() for split in SPLITS for doc in self.sentences(*split)]
            starts = range(0, len(sentences), PARAGRAPH)
            paragraphs = [" ".join(sentences[start : start + PARAGRAPH]) for start in starts]
        nlp = english()
        self.paragraph_docs = list(nlp.pipe(paragraphs))
        self.sentence_docs = list(nlp.pipe(sentences))

    def _train_peer(self, kind, attributes):
        """The peer, trained on en_ewt, and the seconds that this took."""
        lists = training_lists(self.sentences("en_ewt", "train"), attributes)
        return timed(partial(kind, *lists))

    @cached_property
    def words(self):
        return [token.text for doc in self.paragraph_docs for token in doc]


def describe(setup):
    cpus = Path("/proc/cpuinfo").read_text().partition("model name")[2]
    processor = cpus.partition("\n")[0].strip("\t: ") or platform.machine()
    tokens = count_tokens(setup.paragraph_docs)
    return (
        f"One core of {processor}, Python {platform.python_version()}, CPU time, best of "
        f"{setup.repeats}. The text has {tokens:,} tokens, of which "
        f"{len(set(setup.words)) / tokens:.0%} are a word's first use. A paragraph has "
        f"{tokens / len(setup.paragraph_docs):.0f} tokens on average, and a sentence "
        f"{tokens / len(setup.sentence_docs):.0f}."
    )


def main():
    parser = make_parser(__doc__, TABLES)
    parser.add_argument("--text", type=Path, help="other unseen text, one paragraph a line")
    parser.add_argument("--plot", type=Path, help="draw the table `taggers` to this SVG or PNG")
    arguments = parser.parse_intermixed_args()
    if arguments.plot and not arguments.plot.parent.is_dir():
        parser.error(f"there is no folder {arguments.plot.parent} for the plot")
    if arguments.plot and arguments.names:
        arguments.names.append("taggers")
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    setup = SpeedSetup(arguments)
    print(describe(setup))
    print_tables(TABLES, arguments, setup)


if __name__ == "__main__":
    main()
