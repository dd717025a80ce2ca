"""Emissions and transitions estimated by counting."""
