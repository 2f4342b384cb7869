"""Shows a `Result`: in the terminal, as JUnit XML or as an HTML page."""
