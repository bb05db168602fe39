"""Could this zeolite be made, and how?"""

__version__ = "0.2.0"
