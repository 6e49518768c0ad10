"""Filling a column of a table from its filled cells, and applying the program to other tables."""
