"""Pictures and pages, made from plain values: no model, no Doc."""
