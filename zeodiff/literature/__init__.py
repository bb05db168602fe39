"""What published routes say of a recipe: its precedents, and the evidence for and against it."""
