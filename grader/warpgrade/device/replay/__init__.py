"""Where the bytes that cross the bus came from, so that a call with host arrays can be replayed.

The host may only move data. So each upload is traced to runs of the inputs and of earlier
downloads, and each output to runs of the downloads. A replay repeats those moves on new inputs.
Whatever the host worked out for itself stays as it was, and makes the replayed answer wrong.
"""
