"""Kept until the commands import `spacy_hmm.progress`."""

from ..progress import progress_bar, size_on_disk

__all__ = ["progress_bar", "size_on_disk"]
