"""What a batch tells the instructor, in the terminal and on the class page alike."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from warpgrade.batch.download.roll import Roll
from warpgrade.gradebook import Filled
from warpgrade.text import counted

_ORIGINS = {
    "canvas": "from Canvas",
    "moodle": "from Moodle",
    "blackboard": "from Blackboard",
    "plain": "named by their files",
}


@dataclass(frozen=True)
class Remark:
    heading: str
    items: Sequence[str]

    def text(self, most: int | None = None) -> str:
        shown = list(self.items[:most])
        if rest := len(self.items) - len(shown):
            shown.append(f"and {rest:,} more, which the class page lists")
        return f"{self.heading} ({len(self.items):,}):" + "".join(f"\n  {one}" for one in shown)


def roll_summary(roll: Roll) -> str:
    counts = Counter(student.platform for student in roll.students).most_common()
    parts = [f"{counted(count, 'student')} {_ORIGINS[platform]}" for platform, count in counts]
    return f"Found {' and '.join(parts)}."


def gradebook_remarks(filled: Filled) -> list[Remark]:
    return [
        Remark("Not matched, so not entered in the gradebook", filled.unmatched),
        Remark("In the gradebook with no submission matched, so left as they were", filled.absent),
        Remark("Earlier grades replaced", filled.replaced),
        Remark("Matched by name alone", filled.by_name),
    ]
