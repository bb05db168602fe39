"""From a structure file, whichever program wrote it, to a bare framework."""
