import csv
import gzip
import io
import json
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.chart import BarChart, Reference

from coensemble._tables.files import Edits, open_table, write_edited, write_frames
from coensemble._utils.atomic import write_atomically

CLEAN = "name,size,kind\nZoë,1.50,a\nCafé,007,\nBob,,b\n"
ROWS = [["Zoë", "1.50", "a"], ["Café", "007", ""], ["Bob", "", "b"]]


def read(path, sheet=None):
    with open_table(path, ["kind"], sheet) as table:
        return table.read()


def fill(path, out, label="b"):
    """Give the second of three rows a label, and every row a note."""
    rows = iter([(None, 1.0), (label, 0.5), (None, 1.0)])
    with open_table(path, ["kind"]) as table:
        write_edited(table, Edits({"kind": label, "p": 1.0}, rows), out)
    return out


def save(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        *(CLEAN.replace(",", delimiter) for delimiter in (";", "\t", "|", ", ")),
        *(CLEAN.replace("\n", ending) for ending in ("\r\n", "\r", "\n\n", "\n,,\n")),
        *(CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")),
        gzip.compress(CLEAN.encode(), mtime=0),
        "Kind\nExport of 2024, final\n\n" + CLEAN + "\nSource: the lab\n",
        CLEAN.replace("kind\n", "kind\n,(kg),\n") + "Total,8.50,\n",
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("007,", "007").replace(",b", ",b,,").rstrip(),
        CLEAN.replace("name,size,kind", " NAME , Size,KIND "),
        CLEAN.replace("Bob", "name,size,kind\nBob"),
    ],
)
def test_a_csv_as_people_save_it(tmp_path, content):
    frame = read(save(tmp_path / "t.csv", content))
    assert [name.lower() for name in frame.columns] == ["name", "size", "kind"]
    assert frame.map(str.strip).to_numpy().tolist() == ROWS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_only_the_labels_change(tmp_path, encoding):
    before = 'Title\r\n\r\nname;kind;size\r\n"Zoë";a;1,50\r\n;;\r\n"two\nlines"\r\n=1+1;b;007;'
    after = (
        'Title\r\n\r\nname;kind;size;p\r\n"Zoë";a;1,50;1,0\r\n;;\r\n'
        '"two\nlines";"x;y";;0,5\r\n=1+1;b;007;1,0'
    )
    path = save(tmp_path / "t.csv", before.encode(encoding))
    assert fill(path, tmp_path / "out.csv", "x;y").read_bytes() == after.encode(encoding)
    assert read(path).index.tolist() == [4, 6, 7]


def test_an_encoding_that_shows_late(tmp_path):
    content = "name,kind\n" + "Ann,a\n" * 300_000 + "Zoë,b\n"
    assert read(save(tmp_path / "t.csv", content.encode("cp1252"))).iloc[-1, 0] == "Zoë"


CELLS = st.text(st.sampled_from(' ,;\t"\n\r=0.aé漢'), max_size=6).map(str.lstrip)


@given(
    st.lists(st.tuples(CELLS, CELLS), min_size=3, max_size=3),
    CELLS.filter(bool),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_writing_then_reading_keeps_every_cell(tmp_path_factory, cells, label, delimiter, quoting):
    rows = [[a, "given", b] for a, b in cells]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows([["a", "kind", "b"], *rows])
    folder = tmp_path_factory.mktemp("csv")
    path = save(folder / "t.csv", text.getvalue())
    rows[1][1] = label
    for name in ("out.csv", "out.csv.gz", "out.parquet", "out.jsonl"):
        assert read(fill(path, folder / name, label)).iloc[:, :3].to_numpy().tolist() == rows


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "", "is empty"),
        ("t.csv", "a,kind\n", "no rows"),
        ("t.csv", 'a,kind\n1,x\n"2,y\n3,z\n', "Line 3 .* quote that is not closed"),
        ("t.csv", "a,kind\n1,x\n2,5,y\n", "Row 3 .* has 3 cells"),
        ("t.csv", "a,kind\n" + "x" * 1_100_000 + ",y\n", "more than 1,000,000 characters"),
        ("t.csv", "kind" + ",a" * 30_000 + "\n", "too many columns"),
        ("t.csv.gz", gzip.compress(b"a,kind\n" + b"1,x\n" * 21_000_000, 1), "too many rows"),
        ("t.csv.gz", gzip.compress(b"a" * 30_000_000, 1), "too many characters on one line"),
        ("t.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)[:-12], "cut short"),
        ("t.csv", bytes(range(256)) * 3, "not text|not a text table"),
        ("t.jsonl", '{"kind": 1}\n[1]\n', "Line 2 .* not a JSON object"),
        ("t.xlsx", CLEAN, "not an Excel workbook"),
        ("t.parquet", CLEAN, "not a Parquet file"),
        ("t.xls", CLEAN, "use .xlsx"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_bad_files_are_refused_with_the_cause(tmp_path, name, content, message):
    with pytest.raises(ValueError, match=message):
        read(save(tmp_path / name, content))


def test_a_workbook_that_unpacks_too_far(tmp_path):
    with (
        zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/sharedStrings.xml", "w") as part,
    ):
        for _ in range(51):
            part.write(bytes(10**7))
    with pytest.raises(ValueError, match="unpacked workbook"):
        read(tmp_path / "t.xlsx")


def test_json_lines_keep_their_text(tmp_path):
    before = (
        '{"n": 1.50, "kind": 1}\n\n{ "deep": {"kind": "}"},"kind" : null }\n'
        '{"n": 12345678901234567890123}'
    )
    out = fill(save(tmp_path / "t.jsonl", before), tmp_path / "out.jsonl", 2)
    assert out.read_text() == (
        '{"n": 1.50, "kind": 1, "p": 1.0}\n\n{ "deep": {"kind": "}"},"kind" : 2, "p": 0.5 }\n'
        '{"n": 12345678901234567890123, "p": 1.0}'
    )


@pytest.mark.parametrize(
    ("kind", "label"),
    [
        (pa.array([1, None, 2], pa.int8()), 2),
        (pa.array([True, None, False]), True),
        (pa.array(["a", None, "b"]).dictionary_encode(), "b"),
    ],
)
def test_parquet_keeps_its_types(tmp_path, kind, label):
    table = pa.table({"big": [2**62 + 1, None, 3], "nested": [[1], [], None], "kind": kind})
    pq.write_table(table, tmp_path / "t.parquet")
    out = pq.read_table(fill(tmp_path / "t.parquet", tmp_path / "out.parquet", label))
    assert out.select(["big", "nested"]) == table.select(["big", "nested"])
    assert (out["kind"].type, out["kind"][1].as_py()) == (kind.type, label)


def test_arff(tmp_path):
    content = (
        "% a comment\n@RELATION r\n@attribute 'full name' string\n@attribute size numeric\n"
        "@attribute kind {a, 'b c'}\n@data\n'O\\'Neil, Pat', 1.50, ?\n{0 'x, y', 2 'b c'}\n{1 3}\n"
    )
    frame = read(save(tmp_path / "t.arff", content))
    assert frame.columns.tolist() == ["full name", "size", "kind"]
    assert frame.to_numpy().tolist() == [
        ["O'Neil, Pat", "1.50", ""],
        ["x, y", "0", "b c"],
        ["0", "3", "a"],
    ]


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes", 1, "=B1*2"])
    chart = BarChart()
    chart.add_data(Reference(book.active, 2, 1))
    book.active.add_chart(chart)
    sheet = book.create_sheet("Data")
    for row in (
        ["A title"],
        [],
        ["id", "kind", "size"],
        ["007", "a", 1.5],
        ["008", None, 2],
        [],
        ["009", "b", "=C4"],
    ):
        sheet.append(row)
    sheet["C4"].number_format = "0.00"
    book.save(tmp_path / "t.xlsx")
    return tmp_path / "t.xlsx"


def test_a_workbook_keeps_everything_else(workbook, tmp_path):
    out = fill(workbook, tmp_path / "out.xlsx", "=cmd()")
    sheet = openpyxl.load_workbook(out)["Data"]
    assert list(sheet.values)[2:] == [
        ("id", "kind", "size", "p"),
        ("007", "a", 1.5, 1),
        ("008", "=cmd()", 2, 0.5),
        (None,) * 4,
        ("009", "b", "=C4", 1),
    ]
    assert (sheet["B5"].data_type, sheet["C7"].data_type, sheet["C4"].number_format) == (
        "s",
        "f",
        "0.00",
    )
    with zipfile.ZipFile(workbook) as old, zipfile.ZipFile(out) as new:
        assert [n for n in old.namelist() if old.read(n) != new.read(n)] == [
            "xl/worksheets/sheet2.xml"
        ]


def test_two_fitting_sheets_need_a_choice(workbook):
    book = openpyxl.load_workbook(workbook)
    book.copy_worksheet(book["Data"])
    book.save(workbook)
    with pytest.raises(ValueError, match=r"Data, Data Copy.*--sheet"):
        read(workbook)
    assert read(workbook, "data copy").index.tolist() == [4, 5, 7]


def test_text_stays_text_in_a_new_workbook(tmp_path):
    write_frames([pd.DataFrame({"=a": ["=1+1", "007"], "id": [2**62 + 1, 5]})], tmp_path / "t.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert [cell.data_type for cell in sheet["A"]] == ["s"] * 3
    assert sheet["B2"].value == str(2**62 + 1)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = save(tmp_path / "t.json", "[1]")

    def fail():
        with write_atomically(path) as out:
            out.write(b"[2")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail()
    assert (list(tmp_path.iterdir()), json.loads(path.read_text())) == ([path], [1])
