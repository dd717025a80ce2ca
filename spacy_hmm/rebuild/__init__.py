"""Rebuilding the bundled English tables: `python -m spacy_hmm.rebuild`."""
