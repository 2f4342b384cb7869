"""The errors that end a grading with no score. A student's mistake is a finding instead."""


class UsageError(Exception):
    """A wrong command or argument, such as a file that is not there."""


class ExerciseError(UsageError):
    """An exercise that is missing or broken: its spec, its hidden tests or its reference."""


class GraderError(Exception):
    """A fault of the grader or of the machine under it."""
