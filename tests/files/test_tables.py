"""Ablation tables, statements and journeys, as people keep them."""

import re
import shlex

import pytest

import cgt

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# Every table here is worth 50 with nothing, 53 with aug, 51 with ema and 58 with both.
SHAPLEY = {"aug": 5, "ema": 3}
JOURNEYS = {"tv": 7, "web": 4, "shop": 1}


def shapley(found):
    return dict(zip(found["players"], found["shapley"], strict=True))


def marked(yes, no, before="", title=""):
    rows = [(no, no, 50), (yes, no, 53), (no, yes, 51), (yes, yes, 58)]
    return f"{title}aug,ema,top1\n" + "".join(
        f"{before.format(k)}{a},{b},{worth}\n" for k, (a, b, worth) in enumerate(rows)
    )


def named(*names):
    return "setting,top1\n" + "".join(map("{},{}\n".format, names, [50, 53, 51, 58]))


@pytest.mark.parametrize(
    "text",
    [
        *(marked(*pair) for pair in ["✓✗", "✔✘", "✓x", "+-", "+\u2212", "YN", "✅❌", "●○"]),
        *(marked(yes, "") for yes in ["✓", "x", "X", "✔\ufe0f", "1", "$\\checkmark$"]),
        marked("On", "OFF"),
        marked("with", "without"),
        marked("w/", "w/o"),
        marked("+1", "-1"),
        marked("x", "-"),
        "aug,ema,v\nno aug,w/o ema,50\nwith aug,,53\nno aug,w/ ema,51\nwith aug,w/ ema,58\n",
        marked("✓", "✗") + "Total,,212\n",
        "```csv\n" + marked("✓", "✗") + "```\n",
        marked("✓", "✗", "cifar,", "data,"),
        marked("✓", "✗", "90,", "epochs,"),
        marked("✓", "✗", "{},", "run,"),
        marked("✓", "✗", "{},", ","),
        marked("✓", "✗", "net {0} + more,", "model,"),
        *(named(base, "aug", "ema", "aug+ema") for base in ["Baseline", "base", "vanilla", "none"]),
        named("Baseline (ViT)", "+ aug", "+ ema", "+ aug + ema"),
        named("base model", "aug only", "ema only", "Full model"),
        named("baseline", "baseline + aug", "baseline + ema", "baseline + aug + ema"),
        named("w/o aug & ema", "w/o ema", "w/o aug", "full"),
        named("control", "with aug", "with ema", "both"),
        "site,team,gain\nx,,50\nx,aug,53\nx,ema,51\nx,aug ema,58\n",
        "v() = 50\nv(aug) = 53\nv(ema) = 51\nv(aug,ema) = 58\n",
        "Exercise 2\nN = {aug, ema}\nv(∅)=50, v({aug})=53; v({ema})=51\nv(N)=58.\n",
        "baseline: 50\naug: 53\nema: 51\naug, ema: 58\n",
        '{} = 50,\n{aug} = 53,\n{ema} = 51,\n"{aug, ema} = 58",\n',
        '{"baseline": 50, "aug": 53, "ema": 51, "aug+ema": 58}',
    ],
)
def test_an_ablation_table(command, text):
    found, messages = command("solve", text)
    assert found, messages
    assert (shapley(found), found["baseline"]) == (SHAPLEY, 50)


def test_statements(command, workbook):
    found, messages = command("solve", "c(1) = c(2) = 4.125\nc(1,2) = 6\n")
    assert (found["kind"], shapley(found), messages) == ("cost", {"1": 3, "2": 3}, "")
    assert command("solve", "A: 1,5\nB: 2,5\nA+B: 5\n")[0]["shapley"] == [2, 3]
    assert command("solve", workbook([["A: 1"], ["B: 2"], ["A,B: 5"]]))[0]["shapley"] == [2, 3]
    assert command("solve", "S,v,at\nA,1,9:30\nB,2,9:40\nAB,5,9:50\n")[0]["shapley"] == [2, 3]


@pytest.mark.parametrize(
    ("title", "write", "options"),
    [
        ("bitmask", str, []),
        ("mask", bin, []),
        ("coalition", str, ["--order", "bitmask"]),
        ("code", str, ["--order", "bitmask"]),
        ("id", str, ["--order", "bitmask"]),
    ],
)
def test_bitmasks_in_any_order_of_rows(command, title, write, options):
    rows = "".join(f"{write(mask)},{10 * mask}\n" for mask in [4, 1, 2, 7, 6, 3, 5])
    assert command("solve", f"{title},gain\n{rows}", *options)[0]["shapley"] == [10, 20, 40]


TWO_GAMES = marked("on", "off", "cats,", "data,") + "dogs,off,off,1\ndogs,on,on,2\n"
THIRD_PLAYER = marked("on", "off", "sgd,", "solver,") + marked("on", "off", "adam,", "solver,")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TWO_GAMES, "column 'data' tells them apart"),
        (THIRD_PLAYER, "--where solver=sgd"),
        ("fold,S,v\n1,,50\n1,aug,53\n1,ema,51\n1,aug+ema,58\n2,aug,9\n2,ema,9\n", "'fold'"),
        ("seed,aug,ema,v\n0,0,0,50\n0,1,0,53\n0,0,1,51\n0,1,1,58\n1,0,0,4\n", "--where seed=0"),
        (named("ResNet", "aug", "ema", "aug+ema"), "--baseline ResNet"),
        (named("ViT B", "ViT B+aug", "ViT B+ema", "ViT B+aug+ema"), "--baseline 'ViT B'"),
        (marked("used it", "did not"), "--present 'used it'"),
        (marked("✗", ""), "--present '✗'"),
        ('{"cats": {"": 50, "aug": 53, "ema": 51, "aug+ema": 58}, "dogs": {"a": 1}}', "'dogs'"),
    ],
)
def test_the_option_in_a_message_settles_it(command, text, cause):
    found, message = command("solve", text)
    assert (found, cause in message) == (None, True)
    advice = re.search(r"--\w+ ('[^']*'|[^ ;\n]+)", cause if "--" in cause else message)[0]
    assert shapley(command("solve", text, *shlex.split(advice))[0]) == SHAPLEY


def test_marks_and_joiners_of_the_users_own(command):
    assert "--present adam" in command("solve", THIRD_PLAYER)[1]
    found = command("solve", THIRD_PLAYER, "--present", "adam")[0]
    assert shapley(found) == {"solver": 0, **SHAPLEY}
    text = named("none", "aug", "ema", "aug/ema")
    assert "--joiner" in command("solve", text)[1]
    assert shapley(command("solve", text, "--joiner", "/")[0]) == SHAPLEY


@pytest.mark.parametrize(
    ("text", "notice"),
    [
        (marked("✓", "✗", "✓,", "dropout,"), "'dropout' is '✓' in every row"),
        (marked("✓", "", ",", "dropout,"), "'dropout' is blank in every row"),
        (marked("✓", "", "v{},", "tag,"), "did not read column 'tag'"),
        ("aug,ema,top1\n1,0,53\n0,1,51\n1,1,58\n", "baseline is taken to be 0"),
        ("team,cost,time\nA,1,7\nB,2,8\nA+B,2,9\n", "did not read column 'time'"),
        ("channels,conversions\na,1\nb,2\na+b,4\n", "--dividends"),
    ],
)
def test_nothing_is_dropped_or_assumed_silently(command, text, notice):
    found, messages = command("solve", text)
    assert (bool(found), notice in messages) == (True, True)


def test_python_has_the_same_options(tmp_path):
    (path := tmp_path / "t.csv").write_text(TWO_GAMES)
    assert cgt.read_table(path, where={"data": "cats"}).values.tolist() == [50, 53, 51, 58]
    game = cgt.read_table(path, ignore="data", dividends=True)
    assert game.dividends == {(): 51, ("aug",): 53, ("ema",): 51, ("aug", "ema"): 60}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"players": ["A", "B", "C"], "values": [0, 1, 2, 3, 4, 5, 6, 7]}', "--order"),
        ('{"baseline": 5, "values": {"A": 6}}', "baseline"),
        ("Parts,,Result\naug,ema,top1\n,,%\n1,0,3\n0,1,2\n1,1,5\n", "header of two rows"),
        ("S,v\nA,1\nB,2\nAB,3\nSummer,\nA,1\n", "another game"),
        ("fold,v\n1,1\n1,2\n2,5\n", "no column names the coalitions"),
    ],
)
def test_no_guess(command, text, cause):
    found, message = command("solve", text)
    assert (found, bool(re.search(cause, message))) == (None, True)


@pytest.mark.parametrize("title", ["removed", "Dropped parts", "features_excluded", "left out"])
def test_those_who_are_out_are_not_taken_for_members(command, title):
    found, message = command("solve", f"{title},top1\nnone,58\naug,51\nema,53\naug+ema,50\n")
    assert (found, "who is out" in message) == (None, True)
    mended = f"{title},top1\nfull,58\nw/o aug,51\nw/o ema,53\nw/o aug+ema,50\n"
    assert shapley(command("solve", mended)[0]) == SHAPLEY


def test_a_bare_list_whose_order_is_given_or_does_not_matter(command):
    assert command("solve", "[0, 0, 0, 0, 0, 0, 0, 3]")[0]["shapley"] == [1, 1, 1]
    text = '{"values": [0, 1, 2, 4, 3, 5, 6, 7], "order": "size"}'
    assert command("solve", text)[0]["shapley"] == [1, 2, 4]


@pytest.mark.parametrize(
    "text",
    [
        "path,conversions\ntv > tv,3\ntv > web > tv,4\nweb>tv,2\nshop > web > tv,3\n",
        "way;orders\ntv;3\ntv → web;6\nshop -> web -> tv;3\nTotal;12\n",
        "channels,sales\ntv,1\ntv,2\nweb+tv,6\ntv+web+shop,3\n",
        "user_id,journey,won\n1,tv,3\n2,web > tv,6\n3,web,0\n4,tv > shop > web,3\n",
        "month,channels,sales\nMay,tv,3\nMay,tv|web,4\nJune,tv|web,2\nJune,tv|web|shop,3\n",
        "tv,web,shop,sales\n1,0,0,3\n1,1,0,6\n1,1,1,3\n",
        "touch1,touch2,touch3,sales\ntv,tv,,3\ntv,web,,6\nweb,shop,tv,3\n",
        "tv: 3\ntv > web: 6\ntv > web > shop: 3\n",
        "journey\n" + "tv\n" * 3 + "web > tv\n" * 6 + "tv > shop > web\n" * 3,
        '{"tv": 3, "tv > web": 4, "web > tv": 2, "tv > web > shop": 3}',
        '[{"path": "tv", "conversions": 3}, {"path": ["tv", "web"], "conversions": 6}, '
        '{"path": ["tv", "web", "shop"], "conversions": 3}]',
    ],
)
def test_journeys(command, text):
    found, messages = command("solve", text, "--dividends")
    assert found, messages
    assert shapley(found) == JOURNEYS
    for name in ("solve", "check"):
        found, message = command(name, text)
        assert (found, "--dividends" in message) == (None, True)


def test_the_names_of_channels_stay_whole(command):
    text = "path,n\n(direct),2\n(direct) > Search & Social > (direct),4\nall,1\nN > all,2\n"
    found = command("solve", text, "--dividends")[0]
    assert shapley(found) == {"(direct)": 4, "Search & Social": 2, "all": 2, "N": 1}
    found = command("solve", "path,n\npaid search,2\nweb,1\n", "--dividends")[0]
    assert shapley(found) == {"paid search": 2, "web": 1}
    found = command("solve", "path,n\nR&D,2\nAds: May,2019\nweb,1\n", "--dividends")[0]
    assert shapley(found) == {"R&D": 2, "Ads: May": 2019, "web": 1}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("path,n\na > b,1\na+b,1\n", "one player or several"),
        ("path,n\na,1\na > b,2\nTotal,4\n", "add up to 3"),
        ("n\n1\n2\n3\n", "nothing names"),
        ("path,won,value\na,1,20\na > b,1,30\n", "--worth"),
    ],
)
def test_journeys_that_are_unclear(command, text, cause):
    found, message = command("solve", text, "--dividends")
    assert (found, cause in message) == (None, True)


def test_a_whole_table_of_journeys_is_not_taken_for_worths(command):
    text = "journey,sales\na,1\nb,2\na+b,5\n"
    assert "--no-dividends" in command("solve", text)[1]
    assert command("solve", text, "--no-dividends")[0]["shapley"] == [2, 3]
    assert command("solve", text, "--dividends")[0]["shapley"] == [3.5, 4.5]


@pytest.mark.parametrize(
    ("rows", "options", "right"),
    [
        ("00,0\n01,1\n10,2\n11,5", ["--order", "bitmask"], [2, 3]),
        ("11,5\n1,1\n10,2", ["--order", "bitmask"], [2, 3]),
        ("00,0\n10,1\n01,2\n11,5", ["--order", "bitmask"], [2, 3]),
        ("00,0\n01,1\n10,2\n11,5", [], [3, 2]),
    ],
)
def test_binary_digits_agree_with_the_order_given(command, rows, options, right):
    assert command("solve", f"mask,gain\n{rows}\n", *options)[0]["shapley"] == right


@pytest.mark.parametrize(
    "worths",
    [
        ["50 ± 0.3", "53.0±1", "51 +/- 2", "**58 ± 0.1**"],
        ["50", "53 (+3)", "51.0 (↑1.0)", "**58** (+8)"],
        ["50% (±1%)", "53% (±1%)", "51% (±2%)", "58% (±1%)"],
    ],
)
def test_a_markdown_table_from_a_paper(command, worths):
    rows = map("| {} | {} | {} |\n".format, "✗✓✗✓", "✗✗✓✓", worths)
    found, messages = command("solve", "| aug | ema | top1 |\n|:-:|:--|---:|\n" + "".join(rows))
    assert (shapley(found), found["baseline"]) == (SHAPLEY, 50)
    assert "such cells likewise" in messages


def test_journeys_that_converted_or_not(command):
    log = "path,converted\ntv > web,yes\nweb,no\ntv,yes\n"
    assert "--where converted=yes" in command("solve", log, "--dividends")[1]
    found, _ = command("solve", log, "--dividends", "--where", "converted=yes")
    assert shapley(found) == {"tv": 1.5, "web": 0.5}
