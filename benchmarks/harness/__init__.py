"""What the commands share: their arguments, tables, timing and gold Docs."""
