"""Sampled tasks as training data."""
