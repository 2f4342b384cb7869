"""Picks the main file of a submission in CUDA C++, and the files that go with it."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping

from warpgrade.cpp_text import HEADER_SUFFIXES, includes
from warpgrade.exercise.names import AnswerNames
from warpgrade.languages.cuda import CUDA
from warpgrade.submission.containers import MAX_FILES
from warpgrade.submission.sources import choose_among, refuse_without

Files = Mapping[str, str]


def program_in(files: Files, names: AnswerNames) -> tuple[dict[str, str], str]:
    """The program's files and its main one, which is renamed if it is no `.cu` file."""
    main = _choose_main(files, names)
    reached, forwarders = _follow_includes(files, main)
    root = posixpath.commonpath([posixpath.dirname(name) for name in reached])
    prefix = f"{root}/" if root else ""
    kept = {name: files[name] for name in reached} | forwarders
    # A second copy of a source would define everything twice, if both were linked.
    texts = {text for name, text in kept.items() if not _is_header(name)}
    for name in sorted(files, key=len):
        if name.startswith(prefix) and (_is_header(name) or files[name] not in texts):
            kept[name] = files[name]
            texts.add(files[name])
    renamed = _as_cuda_file(main, files)
    kept[renamed] = kept.pop(main)
    program = {name.removeprefix(prefix): text for name, text in kept.items()}
    return program, renamed.removeprefix(prefix)


def _choose_main(files: Files, names: AnswerNames) -> str:
    sources = [name for name in files if not _is_header(name)]
    candidates = [name for name in sources if names.defined_in_cpp(files[name])]
    if not candidates:
        headers = [name for name in files if _is_header(name) and names.defined_in_cpp(files[name])]
        wanted = set(map(posixpath.basename, headers))
        candidates = [name for name in sources if wanted & _included(files[name])][:1] or headers
    if not candidates:
        # The compiler has more to say about one file: it shows the signature that is wanted.
        candidates = [name for name in sources if re.search(names.pattern, files[name])] or sources
        if len(candidates) != 1:
            refuse_without(names, list(files))
    # Ignore a file that another candidate includes, and a copy saved as text beside a `.cu` file.
    inner = set[str]().union(*(_included(files[name]) for name in candidates))
    candidates = [
        name for name in candidates if posixpath.basename(name) not in inner
    ] or candidates
    candidates = [name for name in candidates if not name.lower().endswith(".txt")] or candidates
    defined = {name: names.defined_in_cpp(files[name]) or names.names for name in candidates}
    return choose_among(defined, files)


def _follow_includes(files: Files, main: str) -> tuple[list[str], dict[str, str]]:
    """The files that `main` includes, and a header that forwards to each one that is elsewhere.

    The student's own build finds those through `-I`, or on a disk that ignores case.
    """
    by_name = defaultdict(list)
    for name in files:
        by_name[posixpath.basename(name).lower()].append(name)
    reached, forwarders, looked_for = [main], dict[str, str](), set[str]()
    for includer in reached:
        for name in includes(files[includer]):
            path = posixpath.normpath(posixpath.join(posixpath.dirname(includer), name))
            if path in looked_for or len(looked_for) > 4 * MAX_FILES:
                continue
            looked_for.add(path)
            if path not in files:
                alike = by_name[posixpath.basename(name).lower()]
                found = [it for it in alike if f"/{it}".lower().endswith(f"/{name}".lower())]
                if len(found) != 1:
                    continue
                target = posixpath.relpath(f"/{found[0]}", f"/{posixpath.dirname(path)}")
                forwarders[path], path = f'#include "{target}"\n', found[0]
            if path not in reached:
                reached.append(path)
    return reached, forwarders


def _as_cuda_file(name: str, files: Files) -> str:
    if name.lower().endswith(CUDA.suffix):
        return name
    if name.lower().endswith(f"{CUDA.suffix}.txt") and name[:-4] not in files:
        return name[:-4]
    return name + CUDA.suffix


def _included(text: str) -> set[str]:
    return set(map(posixpath.basename, includes(text)))


def _is_header(name: str) -> bool:
    return name.lower().endswith(HEADER_SUFFIXES)
