"""What all bundles share: `exporting.py` makes one, and `job.py` runs inside it."""
