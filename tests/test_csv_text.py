import csv
import io

import pytest

from woo_assist.csv_text import to_csv


def read_back(*values):
    return list(csv.reader(io.StringIO(to_csv(["a"], [values]).removeprefix("\ufeff"), newline="")))[1]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(A1)", "  =1", "\t1", "\r1", "\n=1", "＝1"])
def test_text_that_a_spreadsheet_would_run_is_marked_as_text(text):
    assert read_back(text) == [f"'{text}"]


def test_other_values_are_unchanged():
    assert read_back('Zoë, "Z"\nLee', "a=b", -5, 1.5, None) == ['Zoë, "Z"\nLee', "a=b", "-5", "1.5", ""]
