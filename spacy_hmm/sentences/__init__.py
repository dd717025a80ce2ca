"""The sentence splitter: punctuation rules, and learned weights that correct them."""
