"""Readers of treebanks, text and count files."""
