import csv
import io
import random

import pytest

from warpgrade.gradebook.csv_file import CsvError, CsvFile, read_csv, write_csv


def with_the_csv_module(text, separator):
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        return reader.line_num, str(error)
    return [(line, cells) for line, cells in rows if any(cells)]


def with_ours(text, separator):
    try:
        return read_csv(text, separator)
    except CsvError as error:
        return error.line, str(error)


@pytest.mark.parametrize("separator", ",;\t")
def test_rows_lines_and_errors_are_those_of_the_csv_module(separator):
    chance = random.Random(0)
    pieces = ["a", "\xe9", " ", '"', '"', '"b"', ",", ";", "\t", "\n", "\r", "\r\n", "\0", "\f"]
    texts = ["".join(chance.choices(pieces, k=chance.randrange(12))) for _ in range(5000)]
    texts += ["a\n" + "b" * 2**17, "a\n" + "b" * (2**17 + 1), 'a\n"' + "line\n" * 2**15]
    for text in texts:
        assert with_ours(text, separator) == with_the_csv_module(text, separator), repr(text[:50])


def test_text_is_escaped_and_numbers_are_not():
    rows = [["=1+1", "a,b", -1.5, 2.0, 3, 1 / 3, None]]
    assert write_csv(rows) == '\'=1+1,"a,b",-1.5,2,3,0.3333333333,\r\n'
    assert write_csv([["a"], ["b"]], line_end="\n") == "a\nb\n"


@pytest.mark.parametrize("codec", ["utf_16_le", "utf_16_be"])
def test_half_of_a_surrogate_pair_is_read_and_kept(codec):
    data = "\ufeffID,Notes\r\n7,well done \ud83d\r\n".encode(codec, "surrogatepass")
    file = CsvFile.decode(data)
    assert [row.text(0) for row in file.rows(",")] == ["ID", "7"]
    assert file.with_cells(",", {}) == data
