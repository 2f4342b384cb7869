"""Autograder bundles and result formats for course platforms, with one module for each.

`interface.py` says what a platform's module supplies. `bundle/` holds what all bundles share.
"""
