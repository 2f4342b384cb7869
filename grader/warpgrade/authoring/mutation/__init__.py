"""Makes mutants of a reference solution. Each has one small mistake for the tests to catch."""

import ast
import collections
import hashlib
import itertools
from collections.abc import Iterable, Sequence

from warpgrade.authoring.mutation import cpp_source, python_source, triton_source
from warpgrade.authoring.mutation.edits import OPERATORS, Edit, Mutant, Signature, Source
from warpgrade.cpp_text import only_code


def mutants_of(text: str) -> list[Mutant]:
    """Every mutant, in line order. Host code is mutated only if there is no kernel."""
    source, tree = Source(text), ast.parse(text)
    strings = cpp_source.kernel_strings(source, tree)
    functions = python_source.device_functions(tree)
    if not strings and not functions:
        functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    edits = [edit for node in functions for edit in python_source.edits_in(source, node)]
    edits += [edit for span in strings for edit in cpp_source.edits_in(source, span)]
    return list(_distinct(source, (edit for edit in edits if _parses(source.after(edit)))))


def triton_mutants_of(text: str) -> list[Mutant]:
    """Every mutant of the functions under `triton.jit`, in line order."""
    source, kernels = Source(text), python_source.device_functions(ast.parse(text))
    edits = (edit for node in kernels for edit in triton_source.edits_in(source, node))
    return list(_distinct(source, (edit for edit in edits if _parses(source.after(edit)))))


def cpp_mutants_of(text: str) -> list[Mutant]:
    """Every mutant of the kernels and device functions in a `.cu` file, in line order."""
    edits = cpp_source.edits_in(Source(only_code(text)), (0, len(text)))
    return list(_distinct(Source(text), edits))


def choose(mutants: Sequence[Mutant], most: int) -> list[Mutant]:
    """Pick up to `most` mutants, taking from each operator in turn.

    They are ranked by a hash of their signature, so an edit elsewhere does not change the ranking.
    """
    ranked = sorted(mutants, key=lambda it: hashlib.sha256(repr(it.signature).encode()).digest())
    queues = ([it for it in ranked if it.operator == operator] for operator in OPERATORS)
    turns = filter(None, itertools.chain.from_iterable(itertools.zip_longest(*queues)))
    return sorted(itertools.islice(turns, most), key=mutants.index)


def _distinct(source: Source, edits: Iterable[Edit]) -> Iterable[Mutant]:
    texts = {source.text}
    alike = collections.Counter[tuple[str, str, str]]()
    for edit in sorted(edits, key=lambda edit: edit.start):
        text = source.after(edit)
        if text in texts:
            continue
        texts.add(text)
        first, last = source.line_at(edit.start), source.line_at(edit.end)
        before, after = (_code(it, first, last, edit.comment) for it in (source.text, text))
        alike[edit.function, before, after] += 1
        signature = Signature(edit.function, before, after, alike[edit.function, before, after])
        yield Mutant(edit.operator, first, signature, text)


def _code(text: str, first: int, last: int, comment: str) -> str:
    """Lines `first` to `last` joined into one, without comments or extra spaces."""
    lines = (line.partition(comment)[0].rstrip("\\") for line in text.split("\n")[first - 1 : last])
    return " ".join(" ".join(lines).split())


def _parses(text: str) -> bool:
    try:
        ast.parse(text)
    except SyntaxError:
        return False
    return True
