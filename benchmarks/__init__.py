"""The commands that make the figures of docs/benchmarks.md. Run them from the clone's root."""
