"""Scoring comparisons against labels."""
