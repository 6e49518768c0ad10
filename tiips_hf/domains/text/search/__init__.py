"""Finds the steps that fit a task, working back from its outputs.

Each step has a cost: minus the log of the odds that a person means it. The costs are fixed, not learnt.
"""
