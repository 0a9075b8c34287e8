"""Telling handwriting from the rest of the ink."""
