"""Files: models, caches and downloads. Knows nothing of torch or chemistry."""
