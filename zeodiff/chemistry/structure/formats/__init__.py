"""One reader for each family of structure files. `files` chooses among them."""
