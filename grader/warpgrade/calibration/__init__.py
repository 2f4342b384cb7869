"""`warpgrade calibrate`: checks a real card before marks depend on it."""
