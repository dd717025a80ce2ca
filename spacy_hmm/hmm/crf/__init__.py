"""Emissions and transitions trained as a linear-chain CRF."""
