"""Follows one thread through a launch, and one value back to where it came from."""
