"""What all platforms' bundles share: `exporting` makes one, and `__main__` runs in it."""
