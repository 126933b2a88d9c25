import json

import openpyxl
import pytest

from cgt.cli import main


@pytest.fixture
def command(tmp_path, capsys):
    """Run a command on a file or on some text, and give its JSON, if any, and its messages."""

    def run(name, content, *options):
        path = content
        if isinstance(content, str):
            path = tmp_path / ("t.json" if content.endswith(("}", "]")) else "t.csv")
            path.write_text(content, encoding="utf-8")
        quota = ["--quota", "majority"] if name == "power" else []
        status = main([name, str(path), "--json", *quota, *options])
        output, messages = capsys.readouterr()
        assert status == (0 if output else 1)
        return json.loads(output or "null"), messages

    return run


@pytest.fixture
def workbook(tmp_path):
    """Save rows as a sheet, with a number format for its second column and some rows hidden."""

    def save(rows, number_format="General", hidden=()):
        book = openpyxl.Workbook()
        for line, row in enumerate(rows, 1):
            book.active.append(row)
            book.active.cell(line, 2).number_format = number_format
            book.active.row_dimensions[line].hidden = line in hidden
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return save
