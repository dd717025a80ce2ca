"""Hidden Markov models: the decoder, the tagger's tables and their estimators."""
