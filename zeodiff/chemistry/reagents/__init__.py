"""Reagents as they come in bottles, and shelves of them."""
