"""Roles, their preferences and the calibrated score. Arrays in, arrays out."""
