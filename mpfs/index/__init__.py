"""What is derived from the files, and can be built again: the catalog, tantivy and the vectors."""
