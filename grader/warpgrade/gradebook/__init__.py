"""Fills scores into an instructor's own export, and leaves every other byte as it was."""

from warpgrade.gradebook.filling import Filled, Gradebook
from warpgrade.gradebook.matching import Person, Platform

__all__ = ["Filled", "Gradebook", "Person", "Platform"]
