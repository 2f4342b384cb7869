"""Compares the time model with published ladders: series of optimisation steps and their gains."""
