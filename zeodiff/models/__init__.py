"""A trained generator, loaded: its conditions, and drawing from it under constraints."""
