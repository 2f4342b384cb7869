"""The class page: scores, speeds, the commonest findings, and submissions that are alike."""

import bisect
import itertools
import statistics
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from warpgrade.findings import WRONG_VALUE
from warpgrade.languages.cuda import CUDA
from warpgrade.languages.triton import TRITON
from warpgrade.report.cohort import similarity
from warpgrade.report.cohort.cpp_skeletons import CppSkeletons
from warpgrade.report.cohort.similarity import Skeletons
from warpgrade.report.html.page import environment
from warpgrade.report.wording import ratio_label
from warpgrade.text import shorten

SCORE_BANDS = 10
RATIO_EDGES = (0.5, 0.9, 1.1, 1.5, 2, 3, 5, 10, 30, 100)
"""Multiples of the reference's time. A band includes its upper edge, as a speed tier does."""
MAX_SHOWN_SOURCE = 12_000
MAX_EXAMPLE = 300


@dataclass(frozen=True)
class Member:
    name: str
    result: Mapping[str, Any]
    """The output of `Result.to_dict`. If there is no score, `status` and `error` are enough."""
    source: str = ""
    """The text of the submission's files, one after another."""
    id: str = ""
    """Tells apart two students with the same name."""
    link: str = ""
    """The address of the student's own report. It goes into the page unchanged."""
    note: str = ""


@dataclass(frozen=True)
class Row:
    """The part of a `Member` that the page keeps, so that a large class needs little memory."""

    name: str
    id: str
    link: str
    note: str
    score: float | None
    correct: bool
    ratio: float | None
    basis: str
    """The label for the ratio, which also says whether it is approximate."""
    problem: str
    error: str

    @classmethod
    def of(cls, member: Member) -> "Row":
        result, speed = member.result, member.result.get("speed") or {}
        return cls(
            member.name,
            "" if member.id == member.name else member.id,
            member.link,
            member.note,
            result.get("score"),
            bool(result.get("correct")),
            speed.get("ratio"),
            ratio_label(speed.get("basis", ""), speed.get("approximate", False)),
            next((problem.kind for problem in problems_in(result)), ""),
            result.get("error") or "",
        )


@dataclass(frozen=True)
class Problem:
    kind: str
    severity: str
    message: str


def problems_in(result: Mapping[str, Any]) -> list[Problem]:
    """The first finding of each kind, errors first.

    A failed test with no error to explain it counts as `wrong-answer`.
    """
    found: dict[str, Problem] = {}
    for finding in result.get("findings", ()):
        kind = finding["kind"]
        if kind != WRONG_VALUE:  # It only explains the wrong answer.
            found.setdefault(kind, Problem(kind, finding["severity"], finding["message"]))
    failed = [test for test in result.get("tests", ()) if not (test["passed"] or test["skipped"])]
    if failed and not any(problem.severity == "error" for problem in found.values()):
        found["wrong-answer"] = Problem("wrong-answer", "error", failed[0]["message"])
    return sorted(found.values(), key=lambda problem: problem.severity != "error")


@dataclass(frozen=True)
class Band:
    label: str
    count: int


def score_bands(scores: Sequence[float], max_score: float) -> list[Band]:
    """The students in each band of score, best first. Full marks have their own band."""
    edges = [round(max_score * step / SCORE_BANDS, 6) for step in range(SCORE_BANDS + 1)]
    counts = Counter(bisect.bisect_right(edges, score) - 1 for score in scores)
    labels = [f"{low:g} to under {high:g}" for low, high in itertools.pairwise(edges)]
    bands = [Band(label, counts[index]) for index, label in enumerate([*labels, f"{max_score:g}"])]
    return bands[::-1]


def speed_bands(ratios: Sequence[float]) -> list[Band]:
    """The students in each band of speed, fastest first, without empty bands at either end."""
    counts = Counter(bisect.bisect_left(RATIO_EDGES, ratio) for ratio in ratios)
    labels = [
        f"up to {RATIO_EDGES[0]:g}",
        *(f"{low:g} to {high:g}" for low, high in itertools.pairwise(RATIO_EDGES)),
        f"over {RATIO_EDGES[-1]:g}",
    ]
    return [Band(labels[index], counts[index]) for index in range(min(counts), max(counts) + 1)]


@dataclass
class _ClassData:
    rows: list[Row] = field(default_factory=list)
    skeletons: list[str] = field(default_factory=list)
    sources: list[bytes] = field(default_factory=list)
    """Compressed, since few of them will be shown."""
    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, Problem] = field(default_factory=dict)
    devices: set[str] = field(default_factory=set)
    max_score: float = 0

    def add(self, member: Member, skeleton: str) -> None:
        self.rows.append(Row.of(member))
        self.skeletons.append(skeleton)
        shown = shorten(member.source, MAX_SHOWN_SOURCE)
        self.sources.append(zlib.compress(shown.encode(errors="replace")))
        for problem in problems_in(member.result):
            self.counts[problem.kind] += 1
            self.examples.setdefault(problem.kind, problem)
        if member.result.get("score") is not None:
            self.max_score = max(self.max_score, member.result["max_score"])
            self.devices.add(member.result["device"]["name"])

    def source(self, index: int) -> str:
        return zlib.decompress(self.sources[index]).decode()


def class_page(
    title: str,
    members: Iterable[Member],
    *,
    starters: Mapping[str, str] | None = None,
    notes: Iterable[str] = (),
) -> str:
    """Render a self-contained page with no scripts. `members` is read once, in order.

    Code from the `starters`, which are by language, is ignored when comparing submissions. `notes`
    are shown at the top.
    """
    data, given = _ClassData(), dict(starters or {})
    cpp, triton = CppSkeletons(given.pop(CUDA.name, "")), Skeletons(given.pop(TRITON.name, ""))
    by_language: dict[str, CppSkeletons | Skeletons] = {CUDA.name: cpp, TRITON.name: triton}
    python = Skeletons(next(iter(given.values()), ""))
    for member in members:
        skeletons = by_language.get(str(member.result.get("language")), python)
        data.add(member, skeletons.of(member.source))
    scores = [row.score for row in data.rows if row.score is not None]
    ratios: dict[str, list[float]] = {}
    for row in data.rows:
        if row.ratio is not None:
            ratios.setdefault(row.basis, []).append(row.ratio)
    template = environment().get_template("class.html")
    page = template.render(
        title=title,
        notes=list(notes),
        data=data,
        scores=scores,
        median=statistics.median(scores) if scores else None,
        score_bands=score_bands(scores, data.max_score),
        speeds={basis: speed_bands(ratios[basis]) for basis in sorted(ratios)},
        alike=similarity.compare(data.skeletons),
        threshold=similarity.THRESHOLD,
        common_from=similarity.COMMON_FROM,
        excerpt=lambda message: shorten(message, MAX_EXAMPLE),
    )
    return page.encode("ascii", "xmlcharrefreplace").decode()
