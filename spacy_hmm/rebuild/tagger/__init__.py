"""Rebuilding the bundled tagger."""
