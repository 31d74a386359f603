"""Rows for the commands and the server, on pipelines that are many, long or failing."""
