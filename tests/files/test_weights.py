"""Weights in other layouts, and what a spreadsheet shows."""

import zipfile
from fractions import Fraction

import openpyxl
import pytest

import cgt

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SEATS = {"Left": 30, "Centre": 12, "Right": 19}
HOLDERS = [["Ann", 41], ["Bob", 17], ["Cat", 6]]


def weights(found):
    return dict(zip(found["players"], found["weights"], strict=True))


@pytest.mark.parametrize(
    ("text", "cause", "options"),
    [
        ("Left,Centre,Right\n30,12,19\n", "one row", "--wide"),
        ("party,Left,Centre,Right,Total\nseats,30,12,19,61\n", "one row", "--wide"),
        ("year,Left,Centre,Odd,Right\n1999,30,12,,19\n", "one row", "--wide --skip-blank"),
        ("year,Left,Centre,Right\n1995,1,2,3\n1999,30,12,19\n", "row", "--wide --where year=1999"),
        ("Wahl,Left,Centre,Right\n1999,30,12,19\n", "one row", "--wide --header"),
        (
            "year,party,seats\n1995,Left,4\n1999,Left,30\n1999,Centre,12\n1999,Right,19\n",
            "column 'year' tells them apart",
            "--where year=1999",
        ),
        ("who,stake\nLeft,30%\nCentre,12%\nRight,19%\n", "61, not 100", "--listed-only"),
        ("who,Stake (%)\nLeft,30\nCentre,12\nRight,19\n", "61, not 100", "--listed-only"),
        ("who,pct_held\nLeft,30\nCentre,12\nRight,19\nSum,61\n", "61, not 100", "--listed-only"),
    ],
)
def test_the_option_in_a_message_settles_it(command, text, cause, options):
    found, message = command("power", text)
    assert (found, cause in message, options.split()[0] in message) == (None, True, True)
    assert weights(command("power", text, *options.split())[0]) == SEATS


def test_a_wide_table_does_not_guess_at_its_first_cell(command):
    text = "Ann,Bob,Cat\n2000,900,1200\n"
    assert "could be a year" in command("power", text, "--wide")[1]
    assert command("power", text, "--wide", "--no-header")[0]["weights"] == [2000, 900, 1200]
    assert "--where year=1" in command("power", "year,A,B\n1,2,3\n2,3,4\n", "--wide")[1]


def test_percentages_that_are_whole_or_nearly(command):
    assert command("power", "who,percent\nA,0.6\nB,0.3\nC,0.1\n")[1] == ""
    assert command("power", "who,seats over 5%\nA,6\nB,3\n")[1] == ""
    found, messages = command("power", "who,percent\nA,33.3\nB,33.3\nC,33.3\n")
    assert (bool(found), "99.9, not 100" in messages) == (True, True)


@pytest.mark.parametrize("title", ["Stake", "Vote share", "ownership", "Anteil", "weight", "x"])
def test_fractions_far_below_one(command, title):
    text = f"who,{title}\nA,0.085\nB,0.21\nC,0.12\n"
    found, message = command("power", text)
    assert ("0.415, not 1" in message, "--listed-only" in message) == (True, True)
    assert (found is None) == (title not in ("weight", "x"))
    found, message = command("power", text, "--listed-only")
    assert (bool(found), message) == (True, "")
    assert command("power", f"who,{title}\nA,0.45\nB,0.35\nC,0.2\n")[1] == ""


def test_rows_that_may_be_several_bodies(command):
    text = "house,name,votes\nupper,A,1\nupper,B,2\nlower,C,3\nlower,D,4\n"
    assert "--where house=upper" in command("power", text)[1]
    merged = "house,name,votes\nupper,A,1\n,B,2\nlower,C,3\n"
    assert "blank on line 3" in command("power", merged, "--where", "house=upper")[1]


@pytest.mark.parametrize(
    "text",
    [
        "Party,Seats\n,(number)\nA,1\nB,2\n",
        "Party,Votes,\n,count,share\nA,10,1\nB,20,2\n",
        "Party,Seats,Seats\n,2019,2024\nA,10,1\nB,20,2\n",
        "Who,Seats\nParty,2024\nA,10\nB,20\n",
    ],
)
def test_a_header_of_two_rows_is_named(command, text):
    found, message = command("power", text)
    assert (found, "header of two rows" in message) == (None, True)


@pytest.mark.parametrize(
    ("number_format", "scale"), [("0.0%", 100), ('0" %"', 1), ("0\\%", 1), ("[Red]0%", 100)]
)
def test_percent_formats(workbook, number_format, scale):
    path = workbook([["who", "stake"], *([name, w / scale] for name, w in HOLDERS)], number_format)
    with pytest.raises(ValueError, match="64, not 100"):
        cgt.read_weights(path)
    assert cgt.read_weights(path, listed_only=True) == dict(HOLDERS)


def test_percentages_of_a_sheet_that_nearly_add_up(workbook):
    path = workbook([["Holders in", 2024], ["name", "share"], ["A", 0.5], ["B", 0.495]], "0%")
    with pytest.warns(UserWarning, match="99.5, not 100"):
        assert cgt.read_weights(path) == {"A": 50, "B": Fraction(99, 2)}


def test_hidden_rows_count_with_a_notice(workbook):
    with pytest.warns(UserWarning, match="hidden or filtered out .*: 3"):
        assert cgt.read_weights(workbook([["who", "votes"], *HOLDERS], hidden=[3])) == dict(HOLDERS)


def with_results(path, result):
    """The workbook with this value stored for each formula."""
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(path.with_stem("stored"), "w") as new:
        for name in old.namelist():
            part = old.read(name).replace(b"<v />", b"<v/>").replace(b"<v></v>", b"<v/>")
            new.writestr(name, part.replace(b"<v/>", b"<v>%d</v>" % result))
    return path.with_stem("stored")


def test_formulas_need_stored_values(workbook):
    path = workbook([["name", "held", "votes"], ["A", 3, "=2*B2"], ["B", 4, "=B3+2"]])
    for unread in (path, with_results(path, 0)):
        for options in ({}, {"weight": "votes", "skip_blank": True}):
            with pytest.raises(ValueError, match=r"C2.* formula with no stored value"):
                cgt.read_weights(unread, **options)
    assert cgt.read_weights(path, "held") == {"A": 3, "B": 4}
    assert cgt.read_weights(with_results(path, 6), "votes") == {"A": 6, "B": 6}
    with pytest.raises(ValueError, match=r"B4.* formula"):
        cgt.read_table(workbook([["S", "v"], ["A", 1], ["B", 2], ["AB", "=B2+B3"]]))


def test_a_sheet_of_notes_is_passed_over(workbook):
    book = openpyxl.load_workbook(path := workbook([["who", "votes"], *HOLDERS]))
    book.create_sheet("About", 0).append(["From the share register"])
    book.save(path)
    with pytest.warns(UserWarning, match="the only one with numbers"):
        assert cgt.read_weights(path) == dict(HOLDERS)


def test_a_column_is_not_passed_over_for_its_title_alone(command):
    assert "--weight" in command("power", "name,yes,no\nA,5,1\nB,6,2\n")[1]
    assert "--weight" in command("power", "party,election,polls\nA,5,1\nB,6,2\n")[1]
