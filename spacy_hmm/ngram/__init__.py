"""N-gram language models: counting, estimation, tables and ARPA files."""
