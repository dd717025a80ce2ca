"""The `hmm_tagger` component."""
