"""The one number that the gel codec and the networks, which know nothing of each other, share."""

# Marks a component that a gel lacks, among normal scores. No real score comes near it.
ABSENT = -9.0
