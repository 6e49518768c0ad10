"""Training from recipes, and evaluation."""
