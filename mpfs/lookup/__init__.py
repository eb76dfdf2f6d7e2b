"""Finding facts by name, filter or trigger, and turning the catalog's rows into facts."""
