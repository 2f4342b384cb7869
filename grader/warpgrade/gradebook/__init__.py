"""Reads and writes CSV, and fills scores into a gradebook that an instructor exported."""

from warpgrade.gradebook.csv_file import CsvError, read_csv, write_csv
from warpgrade.gradebook.filling import FilledGradebook, Gradebook
from warpgrade.gradebook.matching import Person, Platform

__all__ = [
    "CsvError",
    "FilledGradebook",
    "Gradebook",
    "Person",
    "Platform",
    "read_csv",
    "write_csv",
]
