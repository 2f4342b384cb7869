"""`warpgrade calibrate`: proves a real card before marks depend on it."""
