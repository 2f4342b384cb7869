"""The time model, which turns exact counters into seconds on a card scaled down to a few SMs."""

VERSION = "1"
"""Changes whenever the same counters could give another time."""
