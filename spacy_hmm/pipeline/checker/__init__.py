"""The `semantic_checker` component."""
