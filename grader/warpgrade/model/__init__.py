"""The time model: seconds from exact counters, for a card scaled down to a few SMs."""

VERSION = "1"
"""Changes whenever the same counters could give another time."""
