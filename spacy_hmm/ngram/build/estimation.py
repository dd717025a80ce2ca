"""Kept until its importers use `spacy_hmm.sequences` and `NgramModel.from_sequences`."""

from ...sequences import as_sequence, as_sequences
from ..model import NgramModel

__all__ = ["as_sequence", "as_sequences", "from_sequences"]

from_sequences = NgramModel.from_sequences
