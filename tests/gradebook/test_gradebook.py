"""An export comes back byte for byte, but for the cells that were filled."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from warpgrade.errors import UsageError
from warpgrade.gradebook.csv_file import escape_formulas
from warpgrade.gradebook.filling import Gradebook
from warpgrade.gradebook.matching import Person

TITLES = ("vector-add", "Add two vectors")

# Each {} is a cell to be filled.
CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (7),Lab 1: vector add (8),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,5.00,20.00,(read only)
"Li, Wei",101,102,wli1,A,4.50,{},90.00
"Li, Wei",102,101,wli2,A,3.00,{},60.00
"Müller, Jörg",103,900,jm,B,,,
"""
MOODLE = """\
"ID","Vollständiger Name","ID-Nummer","Gruppe","Bewertung","Bestwertung","Geändert (Bewertung)"
"Teilnehmer/in101","Wei Li","102","Rot","{}","20,00","-"
"Teilnehmer/in102","Wei Li","101","Rot","{}","20,00","-"
"Teilnehmer/in103","Jörg Müller","900","Blau","","20,00","-"
"""
BLACKBOARD = """\
Last Name\tFirst Name\tUsername\tTotal [Total Pts: up to 20 Score] |1\tL1 [Total Pts: 20 Score] |2
Li\tWei\t101\t\t{}
Li\tWei\t102\t\t{}
Müller\tJörg\t103\t\t
"""


@pytest.fixture
def fill(tmp_path):
    def fill(data, scores, column=None):
        (tmp_path / "book.csv").write_bytes(data.encode() if isinstance(data, str) else data)
        return Gradebook(tmp_path / "book.csv", list(scores), TITLES, column).fill(scores, 100)

    return fill


def plain(**scores):
    return {Person(name, name, "plain"): score for name, score in scores.items()}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize(
    "platform, template, blank, second",
    [
        ("canvas", CANVAS, "", "14.5"),
        ("moodle", MOODLE, "", "14,5"),
        ("blackboard", BLACKBOARD, "Needs Grading", "14.5"),
    ],
)
def test_a_platforms_export(fill, platform, template, blank, second, encoding):
    scores = {Person("101", "Wei Li", platform): 100, Person("102", "Wei Li", platform): 72.5}
    filled = fill(template.format(blank, blank).encode(encoding), scores)
    assert filled.data == template.format("20", second).encode(encoding)
    assert (filled.count, filled.scaled_to, filled.unmatched) == (2, {20}, [])
    assert len(filled.absent) == 1
    assert "Müller" in filled.absent[0]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    separator=st.sampled_from(",;\t|"),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    quote_all=st.booleans(),
    mark=st.sampled_from(".,"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252", "mac_roman"]),
    title=st.sampled_from(
        ["", "sep=;\n", "GPU 101, autumn; all\n\n", 'Name,"5" labs\n', '"open\n']
    ),
    note=st.text(' ,;\t|"\n=aé1', max_size=8),
    last_ending=st.booleans(),
)
def test_any_dialect(
    tmp_path_factory, separator, ending, quote_all, mark, encoding, title, note, last_ending
):
    def write(first, second):
        rows = [
            ["Name", "Email", "Notes", "Quiz", "Add two vectors"],
            ["Müller, Jörg", "jm@example.edu", note, f"4{mark}5", first],
            ["Ada Lovelace", "ada@example.edu", "", "3", second],
        ]

        def cell(text):
            needs_quotes = quote_all or any(c in text for c in f'{separator}"\n')
            return '"' + text.replace('"', '""') + '"' if needs_quotes else text

        text = ending.join(separator.join(map(cell, row)) for row in rows)
        return (title.replace("\n", ending) + text + ending * last_ending).encode(encoding)

    path = tmp_path_factory.getbasetemp() / "dialect.csv"
    path.write_bytes(write("", "-"))
    scores = {Person("7", "Jörg Müller", "moodle"): 72.5, **plain(ada=0)}
    assert Gradebook(path, list(scores), TITLES).fill(scores, 100).data == write(f"72{mark}5", "0")


@pytest.mark.parametrize("encoding, name", [("cp1251", "Иван Петров"), ("cp932", "山田 ポチ")])
def test_the_names_give_an_old_encoding_away(fill, encoding, name):
    filled = fill(f"Name;Score\n{name};\n".encode(encoding), plain(**{name: 7.5}))
    assert filled.data == f"Name;Score\n{name};7,5\n".encode(encoding)


def test_doubts_are_listed_and_change_nothing(fill):
    book = "Name,Score\nWei Li,\nWei Li,\nAda Ng,\nNg, Bo,\nCy Oz,EX\nDi Um,\n"
    names = ["Wei Li", "Ada Ng", "Ada Ng", "Ng", "Cy Oz", "Nobody"]
    scores = {Person(str(n), name, "moodle"): 50 for n, name in enumerate(names)}
    filled = fill(book, scores | {Person("9", "Di Um", "moodle"): None})
    assert filled.data.decode() == book
    assert filled.unmatched == [
        "Wei Li (0): lines 2, 3 all fit",
        "Ada Ng (1): another submission also fits line 4",
        "Ada Ng (2): another submission also fits line 4",
        "Ng (3): line 5 has more cells than the header",
        'Cy Oz (4): line 6 says "EX", which stays',
        "Nobody (5): no row has this id or name",
    ]


def test_a_participant_number_is_not_the_universitys_id(fill):
    book = "First name,Last name,ID number,Assignment: Lab (Real),Course total (Real)\n"
    book += "Ada,Ng,2,{},-\nBo,Oz,1,{},-\n"
    scores = {Person("1", "Ada Ng", "moodle"): 10, Person("2", "Bo Oz", "moodle"): 20}
    filled = fill(book.format("-", "-"), scores)
    assert filled.data.decode() == book.format(10, 20)
    assert len(filled.by_name) == 2


def test_a_student_who_left_does_not_take_a_namesakes_row(fill):
    scores = {Person("103", "x", "canvas"): None, Person("999", "mullerjorg", "canvas"): 50}
    assert fill(CANVAS.format("", ""), scores).unmatched == ["mullerjorg (999): no row has this id"]


def test_a_moodle_groups_score_goes_to_its_members(fill):
    filled = fill(MOODLE.format("", ""), {Person("103", "Rot", "moodle"): 50})
    assert filled.data.decode() == MOODLE.format(10, 10)


def test_ids_as_a_spreadsheet_leaves_them_and_rows_cut_short(fill):
    filled = fill('ID,Notes,Score\n7\n"=""008""",,\n9.0,x,', plain(**{"007": 1, "8": 2, "9": 3}))
    assert filled.data == b'ID,Notes,Score\n7,,1\n"=""008""",,2\n9.0,x,3'


def test_an_earlier_grade_is_replaced_and_listed_unless_it_is_equal(fill):
    filled = fill("ID,vector-add\nada,50.00\nbo,50.00\n", plain(ada=50, bo=60))
    assert filled.data == b"ID,vector-add\nada,50.00\nbo,60\n"
    assert filled.replaced == ["bo: 50.00 became 60"]


def test_headings_in_an_unknown_language_need_only_the_column(fill):
    filled = fill("Nimi;Tunnus;Harjoitus 1\nAda Ng;ada;\n", plain(ada=5), "harjoitus 1")
    assert filled.data.endswith(b"ada;5\n")


@pytest.mark.parametrize(
    "book, column, message",
    [
        ("ID,Lab 1,Lab 2\nada,,\n", None, "Give --column one of:\n  Lab 1\n  Lab 2"),
        ("ID,Midterm\nada,55\n", None, "not clear which column"),
        ("ID,Name\nada,Ada\n", None, "add a column"),
        ("ID,Lab 1\nada,\n", "Lab 3", 'no column "Lab 3"'),
        ("ID,Lab (1),Lab (2)\nada,,\n", "Lab", "more than one column"),
        ("ID,Lab 1\nada,\n", "ID", "says who the students are"),
        (b"PK\3\4", None, "workbook"),
        ("", None, "no row is a header"),
    ],
)
def test_no_column_is_guessed(fill, book, column, message):
    with pytest.raises(UsageError, match=r"book\.csv") as refusal:
        fill(book, plain(ada=1), column)
    assert message in str(refusal.value)


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", 'a;"=1', "a\n=1"])
def test_names_stay_text(name):
    for separator in ",;\t":
        for row in csv.reader(io.StringIO(escape_formulas(name)), delimiter=separator):
            assert not any(cell.strip().startswith(tuple("=+-@")) for cell in row)


def test_ordinary_names_are_left_alone():
    assert escape_formulas("Jean-Luc O'Neil, jl@example.edu") == "Jean-Luc O'Neil, jl@example.edu"


@pytest.mark.parametrize(
    "platform, book",
    [
        ("canvas", "Lab (8),ID,Student\n20,,Points Possible\n{},101,Wei Li\n"),
        ("canvas", "Student,ID,Lab (8)\nMögliche Punkte,,20\nWei Li,101,{}\n"),
        ("moodle", "Maximum grade,Grade,Identifier\n20.00,{},Participant 101\n"),
        ("plain", "id,quiz,score,max_score\n101,3,{},20\n"),
    ],
)
def test_the_points_possible_are_found_wherever_they_stand(fill, platform, book):
    filled = fill(book.format(""), {Person("101", "Wei Li", platform): 50})
    assert filled.data.decode() == book.format(10)


def test_a_moodle_scale_takes_no_points(fill):
    book = 'Identifier,Grade,Scale\nParticipant 1,,"Fail\nPass"\n'
    filled = fill(book, {Person("1", "Ada", "moodle"): 50})
    assert filled.data.decode() == book
    assert "no number of points" in filled.unmatched[0]
