"""Says why an answer is wrong: who wrote the value and from what, and the shape of the error."""
