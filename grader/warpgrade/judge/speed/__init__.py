"""How fast a submission is: profiled on the virtual GPU, or timed on a real card."""
