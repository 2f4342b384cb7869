"""`warpgrade batch`: grades a whole class from one download. Start reading at `running.py`."""
