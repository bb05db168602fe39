"""Runs, sweeps and adaptation: what surrounds a training, and the records that it leaves."""
