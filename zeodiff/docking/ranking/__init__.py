"""Which OSDA to try: docking, rival frameworks and the published pairs, in one score."""
