"""Confirms that a right answer was worked out on the device, by repeating it on unseen inputs."""
