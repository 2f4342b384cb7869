"""Runs an exercise's tests under pytest, and gives them the `run` and `rng` fixtures."""
