"""The class page: scores, speeds, the commonest findings, and submissions that are alike."""

import statistics
import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from warpgrade.report.cohort import likeness
from warpgrade.report.cohort.distributions import score_bands, speed_bands
from warpgrade.report.cohort.member import Member, Problem, Row, problems_in
from warpgrade.report.cohort.skeleton import Skeletons
from warpgrade.report.html.page import environment
from warpgrade.text import shorten

MAX_SHOWN_SOURCE = 12_000
MAX_EXAMPLE = 300


@dataclass
class _Tally:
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
    title: str, members: Iterable[Member], *, starter: str = "", notes: Iterable[str] = ()
) -> str:
    """A page that needs no other file and runs no script. `members` is read once, in order.

    What the `starter` gave counts towards no likeness. `notes` are shown at the top.
    """
    tally, skeletons = _Tally(), Skeletons(starter)
    for member in members:
        tally.add(member, skeletons.of(member.source))
    scores = [row.score for row in tally.rows if row.score is not None]
    ratios: dict[str, list[float]] = {}
    for row in tally.rows:
        if row.ratio is not None:
            ratios.setdefault(row.basis, []).append(row.ratio)
    template = environment().get_template("class.html")
    page = template.render(
        title=title,
        notes=list(notes),
        tally=tally,
        scores=scores,
        median=statistics.median(scores) if scores else None,
        score_bands=score_bands(scores, tally.max_score),
        speeds={basis: speed_bands(ratios[basis]) for basis in sorted(ratios)},
        alike=likeness.compare(tally.skeletons),
        threshold=likeness.THRESHOLD,
        crowd=likeness.CROWD,
        gist=lambda message: shorten(message, MAX_EXAMPLE),
    )
    return page.encode("ascii", "xmlcharrefreplace").decode()
