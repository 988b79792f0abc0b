"""Corpora, and the batches of examples that are drawn from them."""
