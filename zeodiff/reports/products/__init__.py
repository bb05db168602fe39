"""Predictions in the terminal, as tables, and as a page."""
