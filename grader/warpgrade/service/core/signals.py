"""Signals for the other apps. Each is sent inside a transaction, with the student's row locked.

Those about scores are sent in a worker, which has neither the server's secret key nor its public
URL. A receiver that needs those, or the network, must enqueue a job.
"""

from django.dispatch import Signal

accepting = Signal()
"""Sent with `assignment`, `student` and `now`. Raise `Refusal` to reject a submission."""

score_final = Signal()
"""Sent with `submission` and the `result` that its student may see, once for each round."""

standing_changed = Signal()
"""Sent with `assignment` and `student` when the score that counts may have changed."""

asking_if_examined = Signal()
"""Sent, with no lock, with `student` and `exercise`. Return true if they are sitting it now."""

exporting = Signal()
"""Sent, with no lock, with `student`. Return a dictionary of what the app keeps about them."""

erasing = Signal()
"""Sent with `student`, before their account is deleted. Delete whatever protects it."""
