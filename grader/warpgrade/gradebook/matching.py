"""Matches students to a gradebook's rows.

An uncertain match is reported instead of guessed, since it could give a score to someone else.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from warpgrade.gradebook.csv_file import Row
from warpgrade.gradebook.table import Table, folded, participant_number, words

Platform = Literal["canvas", "moodle", "blackboard", "plain"]

_UNHEADED_COLUMNS = 3
"""If the headings are in an unknown language, this many first columns identify the student."""


@dataclass(frozen=True)
class Person:
    id: str
    name: str
    platform: Platform
    """The platform that issued `id`. Moodle's 1007 is not the university's 1007."""


@dataclass(frozen=True)
class Match:
    rows: tuple[Row, ...] = ()
    problem: str = ""
    by_name: bool = False


_Index = dict[str, list[Row]]


def match_people(table: Table, column: int, people: Sequence[Person]) -> dict[Person, Match]:
    finder = _Finder(table, column, people)
    matches = {person: finder.find(person) for person in people}
    claims = Counter(row.line for match in matches.values() for row in match.rows)
    by_id = Counter(row.line for one in matches.values() if not one.by_name for row in one.rows)
    for person, match in matches.items():
        for row in match.rows:
            if (claims if match.by_name else by_id)[row.line] > 1:
                matches[person] = Match(problem=f"another submission also fits line {row.line}")
            elif table.is_ragged(row):
                matches[person] = Match(problem=f"line {row.line} has more cells than the header")
    return matches


class _Finder:
    def __init__(self, table: Table, target: int, people: Sequence[Person]) -> None:
        self._table = table
        unheaded = [index for index in range(_UNHEADED_COLUMNS) if index != target]
        is_worksheet = table.worksheet is not None
        headed = table.columns("id", "login")
        self._ids = {index: self._by_cell(index, _id_keys) for index in headed or unheaded}
        numbered = table.worksheet.participant if table.worksheet else 0
        participants = self._by_cell(numbered, lambda cell: _id_keys(participant_number(cell)))
        self._name_columns: list[tuple[int, ...]] = [(index,) for index in table.columns("name")]
        if (first := table.columns("first")) and (last := table.columns("last", "name")):
            self._name_columns = [(first[0], last[0])]
        if not self._name_columns:
            self._name_columns = [(index,) for index in unheaded] + [(0, 1), (1, 2)]
        self._names = self._index(self._name_keys)
        groups = table.columns("group") if is_worksheet else []
        self._groups = self._by_cell(groups[0], lambda cell: [folded(cell)]) if groups else {}
        self._ids_by_platform: dict[Platform, list[_Index]] = {
            "plain": list(self._ids.values()),
            "moodle": [participants] if is_worksheet else self._confirmed_ids(people, "moodle"),
            "canvas": self._canvas_ids() or self._confirmed_ids(people, "canvas"),
            "blackboard": [self._ids[index] for index in table.columns("login") or self._ids],
        }
        self._platforms_with_ids = {
            person.platform
            for person in people
            if any(_id_key(person.id) in index for index in self._ids_by_platform[person.platform])
        }

    def _canvas_ids(self) -> list[_Index]:
        headings = [folded(heading) for heading in self._table.headings]
        is_canvas = self._table.points_row or {"student", "sisloginid"} & set(headings)
        return [self._ids[headings.index("id")]] if is_canvas and "id" in headings else []

    def _confirmed_ids(self, people: Sequence[Person], platform: Platform) -> list[_Index]:
        """The columns that hold `platform`'s ids, in a gradebook that the platform did not make.

        A column counts if most of the rows that it matches also have the right name.
        """
        own = [person for person in people if person.platform == platform]
        trusted = []
        for index in self._ids.values():
            agreed = [
                folded(person.name) in self._name_keys(rows[0])
                for person in own
                if (rows := index.get(_id_key(person.id)))
            ]
            if 2 * sum(agreed) > max(len(agreed), len(own) / 2):
                trusted.append(index)
        return trusted

    def find(self, person: Person) -> Match:
        # A group's download carries the group's id where a participant's would be.
        if person.platform == "moodle" and (members := self._groups.get(folded(person.name))):
            return Match(tuple(members))
        key = _id_key(person.id)
        by_id = {
            tuple(index[key]) for index in self._ids_by_platform[person.platform] if key in index
        }
        if len(by_id) == 1:
            rows = by_id.pop()
            # One student may be listed for each of two sections.
            if len({frozenset(self._name_keys(row)) for row in rows}) == 1:
                return Match(rows)
            return _ambiguous(rows)
        if by_id:
            return _ambiguous([row for rows in by_id for row in rows])
        if person.platform != "plain" and person.platform in self._platforms_with_ids:
            return Match(problem="no row has this id")
        return self._by_name(person)

    def _by_name(self, person: Person) -> Match:
        named = self._names.get(folded(person.name), [])
        key = _id_key(person.id)
        numbered = [row for index in self._ids.values() for row in index.get(key, ())]
        rows = [row for row in named if row in numbered] or named
        if len(rows) == 1:
            return Match((rows[0],), by_name=rows[0] not in numbered)
        return _ambiguous(rows) if rows else Match(problem="no row has this id or name")

    def _name_keys(self, row: Row) -> set[str]:
        """Every rotation of the row's name, so that `Lovelace, Ada` matches `Ada Lovelace`.

        Spaces are dropped, so it matches Canvas's `lovelaceada` too.
        """
        keys = set()
        for columns in self._name_columns:
            parts = words(" ".join(row.text(index) for index in columns))[:12]
            keys |= {"".join(parts[turn:] + parts[:turn]) for turn in range(len(parts))}
        return keys

    def _by_cell(self, column: int, keys: Callable[[str], Iterable[str]]) -> _Index:
        return self._index(lambda row: keys(row.text(column)))

    def _index(self, keys: Callable[[Row], Iterable[str]]) -> _Index:
        index: _Index = defaultdict(list)
        for row in self._table.rows:
            for key in filter(None, keys(row)):
                index[key].append(row)
        return dict(index)


def _ambiguous(rows: Sequence[Row]) -> Match:
    lines = sorted({row.line for row in rows})
    return Match(problem=f"lines {', '.join(map(str, lines[:10]))} all fit")


def _id_key(text: str) -> str:
    """Normalise an id: spreadsheets drop leading zeros, add decimals, or write `="007"`."""
    text = text.casefold().strip("=\"' ")
    number = re.fullmatch(r"0*(\d+)(?:[.,]0{1,2})?", text)
    return number[1] if number else text


def _id_keys(cell: str) -> set[str]:
    return {_id_key(cell), _id_key(cell.partition("@")[0])}
