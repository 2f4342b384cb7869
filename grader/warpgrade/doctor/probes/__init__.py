"""The probes that load NVIDIA's libraries. Each runs in a child, since it may crash or hang.

The doctor imports these modules too, so a probe imports its libraries inside its function.
"""
