"""Who does what to what, from Penn tags and without a parser."""
