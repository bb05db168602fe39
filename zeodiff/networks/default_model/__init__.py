"""The parts of the default generator that choose the kind of gel, before the diffusion stage."""
