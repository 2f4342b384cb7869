"""The models and rules of timed assessments and their certificates. The views are in `pages`."""
