"""The names that mark a file as an answer, found in text that need not compile."""

import re
from dataclasses import dataclass

from warpgrade.cpp_text import defined_functions
from warpgrade.exercise.spec import SOLVE, Spec


@dataclass(frozen=True)
class AnswerNames:
    names: tuple[str, ...] = (SOLVE,)
    may_be_kernels: bool = False
    """Otherwise each is a function on the host."""

    def __str__(self) -> str:
        return " or ".join(self.names)

    @property
    def pattern(self) -> str:
        return f"(?:{'|'.join(map(re.escape, self.names))})"

    def defined_in_python(self, text: str) -> set[str]:
        """At the top level."""
        name = self.pattern
        found = re.findall(rf"^(?:(?:def|class)\s+({name})\b|({name})\s*=)", text, re.MULTILINE)
        return {defined or assigned for defined, assigned in found}

    def defined_in_cpp(self, text: str) -> set[str]:
        return {name for name, _ in defined_functions(text, self.names, self.may_be_kernels)}

    def is_named_in_python(self, text: str) -> bool:
        """Whether one is defined at any depth, or imported."""
        name = self.pattern
        named = rf"^[ \t]*(def\s+{name}\b|from[ \t]+[\w.]+[ \t]+import\b.*\b{name}\b)"
        return bool(re.search(named, text, re.MULTILINE))

    def is_bound_in_python(self, text: str) -> bool:
        name = self.pattern
        return bool(re.search(rf"(?<![\w.]){name}[ \t]*+[:=]|\bas[ \t]++{name}\b", text))


ONLY_SOLVE = AnswerNames()


def answer_names(spec: Spec) -> AnswerNames:
    if spec.harness.needs:
        return AnswerNames(spec.harness.needs, may_be_kernels=True)
    return AnswerNames(tuple(task.entry for task in spec.tasks))
