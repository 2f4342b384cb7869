"""The web pages. Those that only instructors see are in `teaching`."""
