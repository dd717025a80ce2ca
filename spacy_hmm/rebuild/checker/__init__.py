"""Rebuilding the bundled checker."""
