"""What Python knows of a running kernel. Detectors and instructions both work with these."""
