"""Scores on their way into the platforms that courses use."""
