"""Which phase a gel gives: a framework, or a failure of some kind."""
