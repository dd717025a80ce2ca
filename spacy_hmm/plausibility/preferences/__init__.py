"""Selectional preferences: how well each noun suits each slot."""
