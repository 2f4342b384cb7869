"""The name under which the service imports `escape_formulas`."""

from warpgrade.gradebook.csv_file import escape_formulas as as_text

__all__ = ["as_text"]
