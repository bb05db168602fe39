"""One resumable runner for batches of any kind, on this machine or on a Dask cluster."""
