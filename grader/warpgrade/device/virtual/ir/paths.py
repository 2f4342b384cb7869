"""Where control and values can go in a linked kernel. Detectors ask, once they have a fault."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from warpgrade.device.virtual.ir.program import Program
from warpgrade.device.virtual.ir.steps import Row, Step

Node = TypeVar("Node")
StepTest = Callable[[Step], object]


def reachable(starts: Iterable[Node], edges: Mapping[Node, Iterable[Node]]) -> set[Node]:
    reached = set(starts)
    pending = list(reached)
    while pending:
        fresh = set(edges.get(pending.pop(), ())) - reached
        reached |= fresh
        pending += fresh
    return reached


def _walk(starts: Iterable[Step], edges: Mapping[Step, list[Step]], stop: StepTest) -> list[Step]:
    """The steps beyond `starts`, nearest first. A path ends at a step that passes `stop`."""
    reached: dict[Step, None] = {}
    frontier = list(starts)
    while frontier:
        beyond = dict.fromkeys(each for step in frontier for each in edges.get(step, ()))
        fresh = [step for step in beyond if step not in reached]
        reached |= beyond
        frontier = [step for step in fresh if not stop(step)]
    return list(reached)


def _never(step: Step) -> bool:
    return False


class Paths:
    def __init__(self, program: Program) -> None:
        self.program = program

    def after(self, starts: Iterable[Step], until: StepTest = _never) -> list[Step]:
        """The steps that may run later, up to and including those that pass `until`."""
        return _walk(starts, self._next, until)

    def before(self, starts: Iterable[Step], until: StepTest = _never) -> list[Step]:
        return _walk(starts, self._previous, until)

    def uses(self, source: Step, until: StepTest = _never) -> list[Step]:
        """The steps that take its results, or values computed from them in registers."""
        return _walk([source], self._users, lambda step: step.access or until(step))

    def values_from(self, source: Step) -> set[Row]:
        """Its results, and the registers that are computed from them."""
        computing = (step for step in self.uses(source) if not step.access)
        return {row for step in (source, *computing) for row in step.results}

    def is_branch(self, step: Step) -> bool:
        return step in self._branches

    def loop_around(self, step: Step) -> list[Step]:
        """The steps of the innermost loop that holds `step`, if one does."""
        program = self.program
        for loop in program.loops:
            if any(step in block.steps for block in loop.blocks):
                return [program.steps[i] for block in loop.blocks for i in program.spans[block]]
        return []

    @functools.cached_property
    def _branches(self) -> set[Step]:
        spans = self.program.spans.items()
        return {self.program.steps[span[-1]] for block, span in spans if block.condition}

    @functools.cached_property
    def _next(self) -> dict[Step, list[Step]]:
        steps, spans = self.program.steps, self.program.spans
        following = {step: [after] for step, after in itertools.pairwise(steps)}
        for block, span in spans.items():
            heads = (spans[after].start for after in block.successors if after in spans)
            following[steps[span[-1]]] = [steps[head] for head in heads]
        return following

    @functools.cached_property
    def _previous(self) -> dict[Step, list[Step]]:
        previous = defaultdict(list)
        for step, following in self._next.items():
            for after in following:
                previous[after].append(step)
        return previous

    @functools.cached_property
    def _users(self) -> dict[Step, list[Step]]:
        readers: dict[Row, list[Step]] = defaultdict(list)
        for step in self.program.steps:
            for row in step.arguments:
                readers[row].append(step)
        return {
            step: [reader for result in step.results for reader in readers[result]]
            for step in self.program.steps
        }
