"""Rebuilding the bundled argument finder."""
