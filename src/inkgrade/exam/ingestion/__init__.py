"""Copy input files into an exam, and import tables of typed answers."""
