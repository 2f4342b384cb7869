"""Class lists, as spreadsheets save them and people type them."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from warpgrade.gradebook.roster import RosterError, decode_roster, read_roster

KIM = ("kim", "Kim Lee", "kim@example.org")
KIM_BY_ADDRESS = ("kim@example.org", "Kim Lee", "kim@example.org")
SAM = ("sam@example.org", "", "sam@example.org")


def people(text):
    return [(each.username, each.name, each.email) for each in read_roster(text).entries]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("kim, Kim Lee, kim@example.org\n\nsam@example.org\n", [KIM, SAM]),
        ("kim\tKim\xa0Lee\tkim@example.org\t\t", [KIM]),
        ("kim|Kim Lee|kim@example.org", [KIM]),
        ("Kim Lee;kim@example.org;kim", [KIM]),
        ("Kim, Kim Lee", [("Kim", "Kim Lee", "")]),
        ('kim, "Lee, Kim", kim@example.org', [("kim", "Lee, Kim", "kim@example.org")]),
        ("kim;Lee, Kim;kim@example.org", [("kim", "Lee, Kim", "kim@example.org")]),
        ("Kim,,kim@example.org", [("Kim", "", "kim@example.org")]),
        ("KLEE,Kim Lee", [("KLEE", "Kim Lee", "")]),
        ("username,name,email\nkim,Kim Lee,kim@example.org,", [KIM]),
        ("kim,kim@example.org", [("kim", "", "kim@example.org")]),
        ("kim@example.org,Kim Lee", [KIM_BY_ADDRESS]),
        ("kim@example.org,Kim Lee,kim@example.org", [KIM_BY_ADDRESS]),
        ("Kim Lee kim@example.org", [KIM_BY_ADDRESS]),
        ("Kim Lee (kim@example.org)", [KIM_BY_ADDRESS]),
        ("1. Kim Lee - kim@example.org\n2. sam@example.org", [KIM_BY_ADDRESS, SAM]),
        ('To: "Kim Lee" <kim@example.org>, sam@example.org,', [KIM_BY_ADDRESS, SAM]),
        ("Kim Lee <mailto:kim@example.org>;\rsam@example.org;", [KIM_BY_ADDRESS, SAM]),
        ("Lee, Kim <kim@example.org>; sam@example.org", [(KIM[2], "Lee, Kim", KIM[2]), SAM]),
        ("kim@example.org sam@example.org", [(KIM[2], "", KIM[2]), SAM]),
        ("# Spring\nkim\nmark\nsid", [("kim", "", ""), ("mark", "", ""), ("sid", "", "")]),
        ("sid,Sid Lee\nmark,Mark Lee", [("sid", "Sid Lee", ""), ("mark", "Mark Lee", "")]),
        ("Email\nsam@example.org", [SAM]),
        ("GPU 101\n\nE-mail address\nsam@example.org", [SAM]),
        ("ID,E-mail,Full name,Username\n7,kim@example.org,Kim Lee,kim", [KIM]),
        ("First name\tSurname\tEmail address\tLogin\nKim\tLee\tkim@example.org\tkim", [KIM]),
        ("Name;Vorname;E-Mail-Adresse\nLee;Kim;kim@example.org", [KIM_BY_ADDRESS]),
        ("Prénom;Nom;Adresse de courriel\nKim;Lee;kim@example.org", [KIM_BY_ADDRESS]),
        ("Student Name,Student Email\nKim Lee,kim@example.org", [KIM_BY_ADDRESS]),
        ("Name,Contact\nKim Lee,kim@example.org", [KIM_BY_ADDRESS]),
        ("Name,Email,Tutor's email\nKim Lee,kim@example.org,t@example.org", [KIM_BY_ADDRESS]),
        ('Number,Student ID,Name\n1,="007",Kim Lee', [("007", "Kim Lee", "")]),
        ("Student ID;Name\n1001,0;Kim Lee", [("1001", "Kim Lee", "")]),
        ("emails\nsam@example.org", [SAM]),
        ("ID,SIS User ID,Name\n7,s123,Kim Lee", [("s123", "Kim Lee", "")]),
        ("username,name,email\n,Kim Lee,kim@example.org", [KIM_BY_ADDRESS]),
        ("username,name\nkim,Kim Lee\nusername,name\n,\n", [("kim", "Kim Lee", "")]),
        ("Teacher:,t@example.org\nname,email\nKim Lee,kim@example.org", [KIM_BY_ADDRESS]),
    ],
)
def test_what_is_clear_is_read(text, expected):
    assert people(text) == expected


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("Lee, Kim", 1, "not clear which cell"),
        ("Lee, Kim, kim@example.org", 1, "not clear which cell"),
        ("kim, sam", 1, "not clear which cell"),
        ("kim, sam, ada, bob", 1, "not clear which cell"),
        ("kim, kim@example.org, sam@example.org", 1, "not clear which cell"),
        ("Kim Lee, kim@example.org, Sam Roe, sam@example.org", 1, "not clear which cell"),
        ("Kim Lee, Sam Roe, Ada King <ada@example.org>", 1, "not one name"),
        ("Kim Lee\nSam Roe", 1, "not a username"),
        ("GPU class, spring\nkim,Kim Lee", 1, "not clear which cell"),
        ("Roster\nkim\nsam", 1, "title or a heading"),
        ("Tunnus,Koko nimi\nkim,Kim Lee", 1, "not clear which cell"),
        ("tunnus,Nimi\n1001,Kim Lee\n1002,Sam Roe", 1, "title or a heading"),
        ("tunnus,Nimi\nkim,Kim Lee\nsam,Sam Roe", 1, "title or a heading"),
        ("kim\n,No Username", 2, "no username"),
        ('kim\nsam,"open', 2, "not CSV"),
        ("kim\nsam\0", 2, "not text"),
        ("First name,Last name\nKim,Lee", 1, "no column has usernames"),
        ("name,username,section\nLee, Kim,kim,\nSam Roe,sam,A", 2, "too many cells"),
        ("name,username,section\nLee, Kim,kim,", 2, "too many cells"),
        ("username,name,,\nkim,Lee, Kim,", 2, "too many cells"),
        ("username,name,email\nkim,kim@example.org", 2, "column of names"),
        ("username,name,email\nkim,Lee, Kim", 2, "not an email address"),
        ("username,email\nkim,kim@example.org sam@example.org", 2, "not an email address"),
        ("username,name\nkim;Kim Lee", 2, "not a username"),
        ('username,name\nkim,"Kim Lee\nsam,Sam Roe', 2, "quote"),
        ('username,name\nkim,"Kim Lee\nsam,Sam Roe"', 2, "quote"),
        ("username,name\nkim,Kim Lee\nTotal,1", 3, "not a name"),
        ("username,name\nkim,Kim Lee\nExported on Monday", 3, "not a username"),
        ("username,name\nkim,Kim Lee\nTotal,1 student", 3, "not a name"),
        ("username,name\nkim,Kim Lee\n\nConfidential", 4, "footer"),
        ("spring\nkim@example.org\nsam@example.org", 1, "title or a heading"),
        ("Student ID,Name\n1.23457E+11,Kim Lee", 2, "rounded"),
        ("username,role\nkim,wizard", 2, "role"),
        ("kim@example.org,Kim Lee\nemail,name\nsam@example.org,Sam Roe", 1, "above the headings"),
        ("username,name\n", None, "names nobody"),
        (" \n", None, "names nobody"),
    ],
)
def test_what_is_unclear_is_refused_by_its_line(text, line, cause):
    with pytest.raises(RosterError, match=f"^Line {line}: .*{cause}" if line else cause):
        read_roster(text)


def test_roles_and_sections_are_read_and_what_is_left_out_is_said():
    roster = read_roster(
        'Spring term\nlogin,role,section\nkim,TA,"A; B"\nsam,Student,A\nada,Teacher,\nbob,,\n'
    )
    assert [(each.username, each.role, each.sections) for each in roster.entries] == [
        ("kim", "assistant", ("A", "B")),
        ("sam", "student", ("A",)),
        ("bob", "", ()),
    ]
    assert [note[:18] for note in roster.notes[1:]] == ["Line 1 is left out", "Line 5 is left out"]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("José Núñez", "cp1252"),
        ("Zoë Müller", "cp1252"),
        ("François O\u2019Neil Müller", "cp1252"),
        ("Jiří Dvořák", "cp1250"),
        ("José Müller", "mac_roman"),
        ("Ondřej", "cp1250"),
        ("Björn", "mac_roman"),
        ("Иван Петров", "cp1251"),
        ("Νίκος Παπάς", "cp1253"),
        ("דוד כהן", "cp1255"),
        ("王伟", "gb18030"),
        ("山田 太郎", "cp932"),
        ("김민준", "cp949"),
    ],
)
def test_a_code_page_is_noticed_and_can_be_named(name, encoding):
    text = f"username,name\nkim,{name}\n"
    assert decode_roster(text.encode(encoding)).code_page == "cp1252"
    assert decode_roster(text.encode(encoding), encoding).text == text


def test_a_workbook_is_named():
    with pytest.raises(RosterError, match="workbook"):
        decode_roster(b"PK\x03\x04\x14\x00")


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    names=st.lists(
        st.sampled_from(["Kim Lee", "Lee, Kim", 'Sam "Sky" Roe', "Zoë O'Neil", "王伟", ""]),
        min_size=1,
        max_size=4,
    ),
    order=st.permutations(range(4)),
    separator=st.sampled_from(",;\t|"),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le"]),
    titles=st.lists(st.sampled_from([[], ["GPU 101: students"], ["", "", "", ""]]), max_size=3),
    gap=st.sampled_from([[], [[]], [["", "", "", ""]]]),
)
def test_every_way_to_save_a_sheet_gives_the_same_people(
    names, order, separator, ending, quoting, encoding, titles, gap
):
    expected = [(f"u{n}", name, f"u{n}@example.org") for n, name in enumerate(names)]
    table = [("Username", "Full name", "E-mail", "Lab 1"), *((*each, "9,5") for each in expected)]
    saved = io.StringIO()
    writer = csv.writer(saved, delimiter=separator, lineterminator=ending, quoting=quoting)
    writer.writerows(titles)
    for row in table:
        writer.writerows([[row[column] for column in order], *gap])
    assert people(decode_roster(saved.getvalue().encode(encoding)).text) == expected
