"""The trusted side of a grading: it holds the tests and the answers, and gives the score.

Start at `grading.py`. `harness` runs an exercise's pytest tests, `session` talks to the runner and
the device, and `speed` profiles and times a submission.
"""
