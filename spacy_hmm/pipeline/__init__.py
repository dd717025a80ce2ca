"""The spaCy side: factories, components and extensions."""
