"""Encodings, quotes, apostrophes and ARFF."""

import csv
import io
import zipfile

import openpyxl
import pandas as pd
import pytest
from helpers import command

from coensemble._tables.files import Edits, check_conversion, open_table, write_edited, write_frames
from coensemble._utils.errors import InputError


@pytest.fixture
def read(tmp_path):
    """Save a file, and return its rows and the opened table."""

    def read(content, name="t.csv", encoding=None):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        with open_table(path, ["kind"], None, encoding) as table:
            return table.read().to_numpy().tolist(), table

    return read


def filled(table, *labels):
    out = io.BytesIO()
    table.write(out, Edits({"kind": "a"}, ((label,) for label in labels)))
    return out.getvalue()


@pytest.mark.parametrize(
    ("encoding", "city"),
    [("gbk", "北京"), ("shift-jis", "東京"), ("cp1251", "Москва"), ("cp1250", "Łódź")],
)
def test_a_named_encoding_is_read_and_written(read, encoding, city):
    text = f"city,kind\n{city},{city}\n{city},"
    rows, table = read(text.encode(encoding), encoding=encoding)
    assert (rows, table.notes) == ([[city, city], [city, ""]], [])
    assert filled(table, None, city) == (text + city).encode(encoding)
    try:
        [message] = read(text.encode(encoding))[1].notes
    except InputError as error:
        message = str(error)
    assert "--encoding" in message


@pytest.mark.parametrize(
    "text",
    ["Größe süß für Müller", "Été à Besançon, où ça ?", "¿Qué año? ¡Niño!", "5 € “ok” 20 °C"],
)
def test_western_text_needs_no_option(read, text):
    rows, _ = read(("note;kind\n" + f"{text};é\n" * 30).encode("cp1252"))
    assert rows[0] == [text, "é"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "klingon", "hex"])
def test_a_wrong_encoding_names_the_option(read, encoding):
    with pytest.raises(InputError, match="--encoding"):
        read("city,kind\n北京,a\n".encode("gbk"), encoding=encoding)


def test_a_cell_that_mentions_a_charset_is_only_text(read):
    assert read("note,kind\ncharset=windows-1252,a\n5 €,b\n")[0][1] == ["5 €", "b"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", None])
def test_a_byte_order_mark_is_kept_and_is_no_text(read, encoding):
    _, table = read("\ufeffkind,x\n,1\n", encoding=encoding)
    assert filled(table, "a") == "\ufeffkind,x\na,1\n".encode()


def test_utf16_through_a_pipe(tmp_path):
    rows = (f"{i % 2 * 9 + i / 50},{'aé'[i % 2] * (i < 20)}\n" for i in range(30))
    table = ("x,kind\n" + "".join(rows)).encode("utf-16")
    quick = ["--supervised-only", "--trials", "0", "--jobs", "1"]
    result = command("label", "-", "--target", "kind", *quick, input=table, text=False)
    assert result.stdout.startswith(table[:6]), result.stderr
    assert result.stdout.decode("utf-16").splitlines()[-1].startswith("9.58,é,predicted")


def test_a_space_after_each_separator_is_no_text(read):
    assert read('x, kind\n1, a\n"2", a\n3, "b"\n')[0] == [["1", "a"], ["2", "a"], ["3", "b"]]


def test_a_json_array_is_named_as_the_cause(read):
    with pytest.raises(InputError, match="starts an array"):
        read('[{"kind": "a"}]', "t.json")


def test_long_cells_leave_the_csv_module_alone(read):
    before = csv.field_size_limit()
    assert len(read('x,kind\n"' + "a,\n" * 100_000 + '",b\n')[0][0][0]) == 300_000
    assert csv.field_size_limit() == before < 300_000


@pytest.mark.parametrize("delimiter", ["\t", ","])
def test_ditto_marks_swallow_no_rows(read, delimiter):
    cells = [
        ["pipe", "1", "a"],
        ['"', "2", ""],
        ['3" pipe', "3", "b"],
        ['"', '"', "a"],
        ['"', "5", ""],
    ]
    text = "".join(delimiter.join(row) + "\n" for row in [["item", "n", "kind"], *cells])
    rows, table = read(text)
    assert rows == cells
    assert filled(table, *[None] * 5) == text.encode()


@pytest.mark.parametrize(
    "text",
    ['x\tn\tkind\n"big\t1\ta\nsmall\t2\tb\n3"\t3\ta\n', 'x,kind\n1,"\n2,b\n3,"\n'],
)
def test_stray_quotes_that_pair_up_are_refused(read, text):
    with pytest.raises(InputError, match=r"Line 2 .* joins 3 lines"):
        read(text)


def test_a_cell_whose_lines_look_like_rows_gets_a_note(read):
    rows, table = read('x,kind\n"Hello, Bob\nbye",a\n')
    assert rows == [["Hello, Bob\nbye", "a"]]
    assert table.notes[0].startswith("Line 2 ")


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ('"x","kind"\n1,"EU"\n2,NA\n3,""\n4,"NA"\n', ["EU", "", "", "NA"]),
        ('x,kind\n1,"EU"\n2,NA\n', ["EU", ""]),
        ('"x","kind"\n1,EU\n2,NA\n3,\n', ["EU", "NA", ""]),
        ('x,kind\n1,"Asia, East"\n2,NA\n3,\n', ["Asia, East", "NA", ""]),
    ],
)
def test_a_bare_na_among_quoted_labels_is_empty(read, text, labels):
    rows, table = read(text)
    assert [row[1] for row in rows] == labels
    assert filled(table, *[None] * len(rows)) == text.encode()


def test_formulas_are_written_as_text_and_read_back(tmp_path, read):
    risky = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "'=1+1", "\t=1"]
    safe = ["-5", "-1,5", "+1e-3", "-", "'tis", "a=b", "a\rb"]
    notes = write_frames([pd.DataFrame({"=x": risky + safe, "kind": -1})], tmp_path / "new.csv")
    content = (tmp_path / "new.csv").read_bytes()
    written = [row[0] for row in csv.reader(io.StringIO(content.decode(), newline=""))]
    assert written == ["'=x", *("'" + text for text in risky), *safe]
    assert "apostrophe" in notes[0]
    rows, table = read(content)
    assert (table.names, rows) == (["=x", "kind"], [[text, "-1"] for text in risky + safe])
    assert write_frames([pd.DataFrame({"x": safe})], tmp_path / "new.csv") == []


def test_a_conversion_says_that_it_added_apostrophes(tmp_path, read):
    _, table = read('{"x": "=1+1", "kind": null}', "t.jsonl")
    write_edited(table, Edits({"kind": "a"}, iter([("=2",)])), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "x,kind\n'=1+1,'=2\n"
    assert "apostrophe" in table.notes[0]


def test_fills_in_a_csv_are_spelled_like_its_given_labels(read):
    given = "x,kind\n=A1,-ve\n'=A1,'=b\n"
    _, table = read(given + "1,\n2,\n3,\n")
    out = filled(table, None, None, "-ve", "=b", "=c")
    assert out.decode() == given + "1,-ve\n2,'=b\n3,'=c\n"


def test_an_extension_must_match_the_workbook(tmp_path):
    openpyxl.Workbook().save(plain := tmp_path / "t.xlsx")
    with zipfile.ZipFile(macros := tmp_path / "t.xlsm", "w") as archive:
        archive.writestr("[Content_Types].xml", "application/vnd.ms-excel.sheet.macroEnabled.main")
    for source, output in [(plain, plain), (macros, macros), (None, plain)]:
        check_conversion(source, output)
    for source, output in [(plain, macros), (None, macros), (tmp_path, macros), (macros, plain)]:
        with pytest.raises(InputError, match=r"macro-enabled.* Use \.xls"):
            check_conversion(source, output)


ARFF = (
    "% From the lab\n@relation r\n@attribute branch{10,20} % coded\n@ATTRIBUTE\tsize\tREAL\n"
    "@attribute note string\n@attribute kind {a, 'b c'}\n@data\n"
)


@pytest.mark.parametrize(
    "row",
    [
        "10,1.5,'5% {off}','b c' % it's checked, twice",
        "10\t1.5\t'5% {off}'\t\"b c\"",
        "10 1.5 '5\\% {off}' 'b c'",
        "10, 1.5, '5% {off}', 'b c', {2.5}",
        "10,1.5,'5% {off}',b c",
        "{1\t1.5, 2 '5% {off}', 3 'b c'}, {2} % sparse",
    ],
)
def test_arff_as_weka_reads_it(read, row):
    rows, table = read(ARFF + row, "no extension")
    assert rows == [["10", "1.5", "5% {off}", "b c"]]
    assert table.declared_kinds == {"branch": "category", "size": "number", "kind": "category"}
    assert bool(table.notes) == ("{2" in row)


def test_a_relational_attribute_is_one_column(read):
    bag = "@attribute bag relational\n@attribute x real\n@end bag\n@attribute kind {a}\n"
    assert read(f"@relation r\n{bag}@data\n'1\\n2',?", "t.arff")[0] == [["1\n2", ""]]


@pytest.mark.parametrize("row", ["10,1", "{9 1}", "{1}", "{1 2", "10,1,x,a,b"])
def test_an_arff_row_that_does_not_fit(read, row):
    with pytest.raises(InputError, match=r"Line 8 .* 4 attributes"):
        read(ARFF + row, "t.arff")
