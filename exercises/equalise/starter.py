"""Equalise an image. README.md has the lesson."""

from numba import cuda  # noqa: F401

GRAYS = 256


def count(image, counts):
    # TODO: write a kernel for each of these three, and launch it.
    pass


def make_table(counts, table):
    pass


def remap(image, table, out):
    pass
