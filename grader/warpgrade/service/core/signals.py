"""Signals for the other apps. Each is sent inside a transaction, with the student's row locked.

The last two are sent in a worker, which has neither the server's secret key nor its public URL. A
receiver that needs those, or the network, must enqueue a job.
"""

from django.dispatch import Signal

accepting = Signal()
"""Sent with `assignment`, `student` and `now`. Raise `Refusal` to reject a submission."""

score_final = Signal()
"""Sent with `submission` and the `result` that its student may see, once for each round."""

standing_changed = Signal()
"""Sent with `assignment` and `student` when the score that counts may have changed."""
