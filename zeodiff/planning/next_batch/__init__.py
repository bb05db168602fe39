"""The next batch: what a lab should run, given what it has run."""
