"""A runner and a device, each in its sandbox, and the submission that is loaded on them."""
