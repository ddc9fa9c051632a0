"""Adapters for outside trainers. Each imports its library, so nothing here is loaded unasked."""
