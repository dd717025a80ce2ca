"""The checker, and the role finder inside it."""
