"""The pages that only instructors see."""
