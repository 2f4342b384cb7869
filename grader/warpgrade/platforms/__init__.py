"""Holds only `bundle`, a module path that released bundles run."""
