"""What `warpgrade serve`, `worker` and `backup` run.

`job_queue` and `scheduler` import models, so they can only be imported after `startup.set_up`.
"""
