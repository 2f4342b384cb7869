"""The languages that kernels may be written in: one data file each, registered here."""

import functools
from collections.abc import Iterable

from warpgrade.findings import Place
from warpgrade.languages.cuda import CUDA
from warpgrade.languages.cupy import CUPY
from warpgrade.languages.numba import NUMBA
from warpgrade.languages.schema import CUDA_CPP_WORDS, LaunchRemedies, Remedies, Words
from warpgrade.languages.triton import TRITON

LANGUAGES = {language.name: language for language in (NUMBA, CUPY, CUDA, TRITON)}
LIBRARIES = {name: language for name, language in LANGUAGES.items() if language.modules}
"""The languages that a Python program uses by importing them."""
BY_ARRAYS = {language.arrays: language for language in LIBRARIES.values()}
"""The same, by their value of `ARRAYS`."""
DEFAULT = NUMBA
"""The language of starters and references, and of a submission that imports no other."""
CUDA_CPP = "cuda-c++"
"""The ledger's name for the language of a kernel that none of `LANGUAGES` generated."""

SUFFIXES = tuple({language.suffix: None for language in LANGUAGES.values()})
INCLUDED_SUFFIXES = tuple(
    {it: None for each in LANGUAGES.values() for it in each.included_suffixes}
)
PACKAGE_FOLDERS = tuple(folder for each in LANGUAGES.values() for folder in each.packages.folders)


def is_in_cpp(place: Place | None) -> bool:
    """Whether a line of host code is C++, where the student manages memory by hand."""
    return place is not None and place.file.lower().endswith(CUDA.included_suffixes)


def has_programs(language: str | None) -> bool:
    """Whether a kernel in the named language is written for whole blocks, and never for threads."""
    return language in LANGUAGES and bool(LANGUAGES[language].words.program)


def remedies_at(place: Place | None, launched: Iterable[str | None] = ()) -> Remedies:
    """Those that suit the file which a message points into, and the languages that it launches."""
    if is_in_cpp(place):
        return CUDA.remedies
    return (TRITON if TRITON.name in launched else DEFAULT).remedies


def launch_remedies(kernel: str, origin: Place | None) -> LaunchRemedies:
    """Those that suit a launch, going by its kernel's symbol and the file that launches it."""
    if is_in_cpp(origin):
        return CUDA.launch_remedies
    compilers = (each for each in (NUMBA, TRITON) if each.symbols.generated.match(kernel))
    return next(compilers, CUPY).launch_remedies


@functools.lru_cache(maxsize=256)
def is_from_library(kernel: str) -> bool:
    """Whether a library wrote the whole kernel, going by its symbol."""
    symbols = (each.symbols for each in LANGUAGES.values())
    return any(each.routine.match(kernel) or each.housekeeping.match(kernel) for each in symbols)


@functools.lru_cache(maxsize=256)
def is_trusted(kernel: str) -> bool:
    patterns = (each.symbols.trusted for each in LANGUAGES.values())
    return any(pattern and pattern.match(kernel) for pattern in patterns)


@functools.lru_cache(maxsize=256)
def words_for(kernel: str) -> Words:
    """The words of the language that a kernel is written in, going by its symbol."""
    matches = (each.words for each in LANGUAGES.values() if each.symbols.generated.match(kernel))
    return next(matches, CUDA_CPP_WORDS)
