"""Profiles a finished launch: exact counters and modelled time for each source line."""
