"""Reading and replacing the arrays in the reference's answers, to put others to the tests."""

import dataclasses

import numpy as np

from warpgrade.exercise.spec import Spec
from warpgrade.judge.harness.answer import Answer
from warpgrade.judge.harness.arguments import Arguments, Array

RETURNED = "returned"


def outputs_of(spec: Spec, answer: Answer) -> dict[str, Array]:
    """With the returned value, if that is an array or a number."""
    outputs = {name: answer[name] for name in spec.outputs}
    if spec.returns and isinstance(answer.returned, np.ndarray | np.number | int | float):
        outputs.setdefault(RETURNED, np.asarray(answer.returned))
    return outputs


def inputs_of(arguments: Arguments) -> dict[str, Array]:
    return {name: arguments.layouts[name].view(data) for name, data in arguments.contents.items()}


def with_output(spec: Spec, answer: Answer, name: str, values: Array) -> Answer:
    if name in spec.outputs:
        outputs = {each: answer[each] for each in spec.outputs} | {name: values}
        return dataclasses.replace(answer, _outputs=outputs)
    is_plain = not isinstance(answer.returned, np.ndarray | np.number)
    return dataclasses.replace(answer, _returned=values.item() if is_plain else values[()])
