"""Measuring a pipeline against gold annotation."""
