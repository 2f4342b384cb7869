"""Reads and writes CSV, and fills scores into a gradebook that an instructor exported."""
