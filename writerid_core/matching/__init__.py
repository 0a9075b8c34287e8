"""Comparing encoded pages."""
