"""Asks a language model what it would say after each history, and writes a table for `lookup`."""
