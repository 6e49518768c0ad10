"""What the operations mean. Each raises ValueError where it has no answer.

Exported programs carry copies of these definitions, so they use only the standard library, and no name twice.
"""
