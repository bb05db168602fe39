"""Where an OSDA sits in a framework, how well it binds, and which OSDA to try."""
