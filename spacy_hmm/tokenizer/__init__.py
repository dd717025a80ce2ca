"""spaCy's rule-based tokenizer, set up to give the same tokens sooner."""

REGISTERED_NAME = "spacy_hmm.Tokenizer.v1"
