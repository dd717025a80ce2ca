"""Lemmas from a word and its label: a lexicon, with affix rules behind it."""
