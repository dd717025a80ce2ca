"""Any discrete hidden Markov model, apart from text and pipelines."""
