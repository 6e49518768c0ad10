"""Sampled tasks as training rows, and as `datasets`."""
