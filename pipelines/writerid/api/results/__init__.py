"""Scores, reports and exports."""
