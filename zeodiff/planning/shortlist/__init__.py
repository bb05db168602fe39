"""From the top of a ranking to an OSDA and a plan for each candidate."""
