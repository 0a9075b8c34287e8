"""Filling a store, and looking after it."""
