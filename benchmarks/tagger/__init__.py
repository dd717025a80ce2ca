"""The tagger beside its peers."""
