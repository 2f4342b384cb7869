"""The kernel's mechanisms for confining a process, one in each file. `jail` combines them."""
