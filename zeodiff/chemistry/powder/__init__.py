"""X-ray powder patterns, to tell a product from what else the gel may have given."""
