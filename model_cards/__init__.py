"""The cards of the bundled models, and what they are generated from."""
