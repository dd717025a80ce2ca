"""The plausibility model: arcs, selectional preferences and the calibrated score. No Docs."""
