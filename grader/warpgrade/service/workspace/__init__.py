"""What the workspace adds to grading: Runs of the samples, each line's cost, and comparisons."""
