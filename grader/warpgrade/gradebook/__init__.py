"""Reads and writes CSV, and fills scores into a gradebook that an instructor exported."""

from warpgrade.gradebook.csv_file import CsvError, read_csv, write_csv

__all__ = ["CsvError", "read_csv", "write_csv"]
