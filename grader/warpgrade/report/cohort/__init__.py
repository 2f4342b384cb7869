"""A page about a whole class, made from plain data. A batch and the service both show it."""

from warpgrade.report.cohort.page import Member, class_page

__all__ = ["Member", "class_page"]
