"""Emissions from a small network with gated states, in integer arithmetic."""
