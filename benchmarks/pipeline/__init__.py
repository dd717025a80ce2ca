"""The whole pipeline, from raw text."""
