"""Tools for exercise authors: create an exercise, verify it, and pack it for students."""
