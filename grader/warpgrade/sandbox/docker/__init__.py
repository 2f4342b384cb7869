"""The sandbox that runs each job in a container.

Only `containers` and `build` import the Docker SDK, which is slow to load.
"""
