import re
import zipfile
from datetime import datetime, timedelta
from decimal import Decimal

import openpyxl
import pandas as pd
import pytest
import xlsxwriter

from coensemble._tables.files import Edits, open_table, write_edited, write_frames
from coensemble._tables.files._excel._formulas import copy_formula
from coensemble._utils.errors import InputError

ROWS = [["x", "y", "kind"], [1, 10, "a"], [2, 20, "b"], [3, 30], [4, 40]]
COLUMNS = [{"header": name} for name in ROWS[0]]
SHEET = "xl/worksheets/sheet1.xml"


@pytest.fixture
def make(tmp_path):
    """Save `rows` after `change(sheet, book)`, then apply (part, pattern, replacement) triples."""

    def make(change=None, *replacements, rows=ROWS, extra=None):
        path = tmp_path / "in.xlsx"
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet("Data")
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
            if change:
                change(sheet, book)
        content = parts(path) | (extra or {})
        for name, pattern, replacement in replacements:
            content[name], count = re.subn(pattern, replacement, content[name])
            assert count, pattern
        store(path, content)
        return path

    return make


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def store(path, content):
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in content.items():
            archive.writestr(name, text)


def read(path, wanted=("kind",)):
    with open_table(path, wanted) as table:
        return table.read()


def fill(path, labels=("new",) * 9, wanted=("kind",)):
    """Give `labels` to the rows that lack one, and add a column. Return the output and notes."""
    out, labels = path.with_name("out.xlsx"), iter(labels)
    with open_table(path, wanted) as table:
        gaps = [label in (None, "#N/A") for label in table.read()["kind"]]
        rows = iter([(next(labels) if gap else None, 0.5) for gap in gaps])
        write_edited(table, Edits({"kind": "a", "p": 1.0}, rows), out)
    return out, " ".join(table.notes)


def load(path):
    return openpyxl.load_workbook(path).active


def column(path, letter):
    return [cell.value for cell in load(path)[letter]][1:]


def convert(tmp_path, text):
    (tmp_path / "in.csv").write_text(text, encoding="utf-8")
    with open_table(tmp_path / "in.csv", ["kind"]) as table:
        write_frames(table.chunks(), tmp_path / "out.xlsx")
    return tmp_path / "out.xlsx"


@pytest.mark.parametrize("date_1904", [False, True])
def test_cells_keep_their_types(tmp_path, date_1904):
    values = [datetime(2024, 2, 3, 4, 5), timedelta(hours=30), True, -7, 1e-9, "007", "#DIV/0!"]
    book = openpyxl.Workbook()
    if date_1904:
        book.epoch = datetime(1904, 1, 1)
    for value in ["kind", *values]:
        book.active.append([value, "text"])
    book.save(tmp_path / "t.xlsx")
    found = read(tmp_path / "t.xlsx")["kind"].tolist()
    assert [(v, type(v)) for v in found] == [(v, type(v)) for v in values]


@pytest.mark.parametrize("stored", ["<v>0</v>", "<v/>", ""])
def test_label_formulas_need_a_saved_result(make, stored):
    path = make(lambda s, _: s.write_formula("C4", "=C2"), (SHEET, "</f><v>0</v>", f"</f>{stored}"))
    with pytest.raises(InputError, match=r"cell C4 .*'kind'.*recalculate"):
        read(path)
    # `predict` asks for the features only.
    with open_table(path, ["x", "y"]) as table, pytest.raises(InputError, match="cell C4"):
        write_edited(table, Edits({"kind": "a"}, iter([("a",)] * 4)), path.with_name("out.xlsx"))


def test_other_formulas_without_a_result_are_named(make):
    out, notes = fill(make(lambda s, _: s.write_formula("B4", "=A4*10")))
    assert "read as empty in y" in notes
    assert load(out)["B4"].value == "=A4*10"


def test_only_formulas_that_give_no_label_are_replaced(make):
    def change(sheet, _):
        sheet.write_formula("C3", "=A3", None, "b")
        sheet.write_formula("C4", "=NA()", None, "#N/A")
        sheet.write_formula("C5", '=""', None, "EMPTY")

    link = '<Relationship Id="c" Type="x/calcChain" Target="calcChain.xml"/>'
    path = make(
        change,
        (SHEET, "EMPTY", ""),
        ("xl/_rels/workbook.xml.rels", "(?=</Relationships>)", link),
        ("[Content_Types].xml", "(?=</Types>)", '<Override PartName="/xl/calcChain.xml"/>'),
        extra={"xl/calcChain.xml": '<calcChain><c r="C4"/></calcChain>'},
    )
    out, notes = fill(path)
    assert column(out, "C") == ["a", "=A3", "new", "new"]
    assert "C4, C5" in notes
    assert "calcChain" not in str(parts(out))


def test_a_merged_label_is_given_for_all_its_rows(make):
    path = make(lambda s, _: s.merge_range("C3:C4", "b"))
    assert read(path)["kind"].tolist() == ["a", "b", "b", None]
    out, _ = fill(path)
    assert '<c r="C4"/>' in parts(out)[SHEET] or 'r="C4"' not in parts(out)[SHEET]
    assert column(out, "D") == [0.5] * 4


def test_an_empty_merged_cell_is_split_only_if_its_rows_disagree(make):
    path = make(lambda s, _: s.merge_range("C4:C5", ""))
    sheet = parts(fill(path)[0])[SHEET]
    assert (sheet.count("<t>new</t>"), sheet.count("<mergeCell ")) == (1, 1)
    out, notes = fill(path, ["a", "b"])
    assert column(out, "C") == ["a", "b", "a", "b"]
    assert "mergeCell" not in parts(out)[SHEET]
    assert "C4:C5" in notes


def test_a_gap_under_its_neighbour_is_uncovered(make):
    out, notes = fill(make(lambda s, _: [s.merge_range(r, "b") for r in ("C2:C3", "B4:C4")]))
    assert [str(cells) for cells in load(out).merged_cells] == ["C2:C3"]
    assert list(load(out).values)[3] == (3, "b", "new", 0.5)
    assert "B4:C4" in notes


def test_new_columns_avoid_merges(make):
    out, _ = fill(make(lambda s, _: s.merge_range("C2:D2", "a")))
    assert column(out, "E") == [0.5] * 4


def test_merged_headings_are_no_data(make):
    def change(sheet, _):
        sheet.merge_range("A1:B1", "size")
        sheet.merge_range("C1:C2", "kind")
        sheet.merge_range("A4:C4", "Second week")

    path = make(change, rows=[[], ["x", "y"], [1, 2, "a"], [], [3, 4]])
    assert read(path).to_dict("index") == {
        3: {"x": 1, "y": 2, "kind": "a"},
        5: {"x": 3, "y": 4, "kind": None},
    }
    assert column(fill(path)[0], "D") == ["p", 0.5, None, 0.5]


def shared(letter, results):
    def change(sheet, _):
        for number, result in enumerate(results, 2):
            sheet.write_formula(f"{letter}{number}", f"=ROW{number}()", None, result)

    first = f'<f t="shared" ref="{letter}2:{letter}5" si="0">SUM(A2:INDEX($A2:B$9,2))</f>'
    return change, (SHEET, r"<f>ROW2..</f>", first), (SHEET, "<f>.*?</f>", '<f t="shared" si="0"/>')


def test_shared_formulas_are_copied_as_they_are(make):
    path = make(*shared("B", [1, 2, 3, 4]))
    before, after = (re.findall(r"<f .*?<v>", parts(p)[SHEET]) for p in (path, fill(path)[0]))
    assert before == after


def test_a_shared_formula_outlives_the_cell_that_defined_it(make):
    out, _ = fill(make(*shared("C", ["#N/A", "a", "#N/A", "b"])))
    assert column(out, "C") == [
        "new",
        "=SUM(A3:INDEX($A3:B$9,2))",
        "new",
        "=SUM(A5:INDEX($A5:B$9,2))",
    ]


@pytest.mark.parametrize(
    ("formula", "copied"),
    [
        ("LOG10(A1)+1E5+$A$1", "LOG10(B2)+1E5+$A$1"),
        ('\'Q1 A1\'!A1&"A1""A1"&Q1_x!A1', '\'Q1 A1\'!B2&"A1""A1"&Q1_x!B2'),
        ("SUM(A:$B,1:2,Jan:Dec!A1)", "SUM(B:$B,2:3,Jan:Dec!B2)"),
        ("T_1[[#This Row],[Q1]]*rate.A1", "T_1[[#This Row],[Q1]]*rate.A1"),
    ],
)
def test_copying_a_formula_moves_only_its_references(formula, copied):
    assert copy_formula(formula, 1, 1) == copied


def test_array_formulas_stay_whole(make):
    out, _ = fill(make(lambda s, _: s.write_array_formula("B2:B5", "{=A2:A5*10}", None, 10)))
    assert load(out)["B2"].value.ref == "B2:B5"
    path = make(
        lambda s, _: s.write_array_formula("C3:C4", "{=A3:A4}", None, "b"),
        (SHEET, '<c r="C4".*?</c>', '<c r="C4" t="str"><v></v></c>'),
    )
    with pytest.raises(InputError, match=r"C4 .* array formula in C3:C4"):
        fill(path)


@pytest.mark.parametrize("setting", ["", '<calcPr calcId="1"/>'])
def test_formulas_on_any_sheet_are_recalculated_on_opening(make, setting):
    stale = ("xl/workbook.xml", "<calcPr.*?>", setting)
    path = make(lambda _, b: b.add_worksheet().write_formula("A1", "=COUNTA(Data!C:C)"), stale)
    assert 'fullCalcOnLoad="1"' in parts(fill(path)[0])["xl/workbook.xml"]
    path = make(None, stale)
    assert parts(fill(path)[0]) | {SHEET: ""} == parts(path) | {SHEET: ""}


def test_pivot_tables_of_the_sheet_are_refreshed_on_opening(make):
    link = '<Relationship Id="p" Type="x/pivotCacheDefinition" Target="pivot.xml"/>'
    cache = '<cache xmlns="x"><worksheetSource sheet="Data"/></cache>'
    links = ("xl/_rels/workbook.xml.rels", "(?=</Relationships>)", link)
    out, _ = fill(make(None, links, extra={"xl/pivot.xml": cache}))
    assert 'refreshOnLoad="1"' in parts(out)["xl/pivot.xml"]


@pytest.mark.parametrize("totals", [False, True])
def test_a_table_takes_in_the_new_columns(make, totals):
    def change(sheet, _):
        columns = [COLUMNS[0] | {"total_string": "All"}, *COLUMNS[1:]]
        options = {"columns": columns if totals else COLUMNS, "total_row": totals, "title": "T"}
        sheet.add_table(0, 0, 4 + totals, 2, options)
        sheet.write("G2", "a note")
        sheet.write_row("A9", ["Checked by", "Kim"])

    out, _ = fill(make(change))
    [table] = load(out).tables.values()
    assert (table.ref, table.autoFilter.ref) == (f"A1:D{5 + totals}", "A1:D5")
    assert table.column_names == [cell.value for cell in load(out)[1][:4]] == [*ROWS[0], "p"]
    assert column(out, "D") == [0.5] * 4 + [None] * 4


def test_a_table_beside_the_data_is_left_alone(make):
    out, _ = fill(make(lambda s, _: s.add_table("F1:G3")))
    assert [table.ref for table in load(out).tables.values()] == ["F1:G3"]
    assert column(out, "C") == ["a", "b", "new", "new"]


def test_a_table_without_room_is_named(make):
    def change(sheet, _):
        sheet.add_table("A1:C5", {"columns": COLUMNS})
        sheet.write("D3", "a note")

    out, notes = fill(make(change))
    assert (column(out, "D"), column(out, "E")) == ([None, "a note", None, None], [0.5] * 4)
    assert "outside the table A1:C5" in notes


@pytest.mark.parametrize("cells", ["A1:C5", "A1:B5"])
def test_a_filter_takes_in_the_new_columns(make, cells):
    out, _ = fill(make(lambda s, _: s.autofilter(cells)))
    assert load(out).auto_filter.ref == "A1:D5"
    assert "'Data'!$A$1:$D$5" in parts(out)["xl/workbook.xml"]


@pytest.mark.parametrize(
    ("first", "formula", "is_data"),
    [
        ("Total 2024", "=SUM(B2:B3)", False),
        (None, "=SUBTOTAL(109,$B$2:$B$3)", False),
        ("Mittel", "=ROUND(AVERAGE(B2:B3),1)", False),
        ("Grand total", "=B2+B3", False),
        ("North", "=SUM(B5:B6)", False),
        (2024, "=SUM(B2:B3)", False),
        ("Total with tax", "=SUM(B2:B3)*1.2", False),
        ("Total North", '=SUMIF(A2:A3,"North",$B$2:$B$3)', False),
        ("Total Energies", "=MAX(B$1:B3)+1", True),
        ("Total Energies", "=SUM(Prices!$B$2:$B$3)", True),
        (7, "=AVERAGE(B2:B3)", True),
        ("Total Energies", "=B3+1", True),
        ("North", "=SUM(A2:A3)", True),
        ("North", "=MAX(B$1:B3)+1", True),
        ("North", "=COUNTA(B$1:B3)", True),
    ],
)
def test_totals_are_told_from_data(make, first, formula, is_data):
    rows = [*ROWS[:3], [first], *ROWS[3:]]
    out, notes = fill(make(lambda s, _: s.write_formula("B4", formula, None, 30), rows=rows))
    assert column(out, "C") == ["a", "b", "new" if is_data else None, "new", "new"]
    assert ("row 4" in notes) != is_data
    assert load(out)["B4"].value == formula


def test_a_strict_workbook_is_filled_and_stays_strict(make):
    path = make(None, (SHEET, '<c r="A2">.*?</c>', '<c r="A2" t="d"><v>2024-02-03T04:05</v></c>'))
    usual = r"http://schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006"
    strict = r"http://purl.oclc.org/ooxml/\1"
    store(path, {name: re.sub(usual, strict, text) for name, text in parts(path).items()})
    out, _ = fill(path)
    assert read(out).loc[2].tolist() == [datetime(2024, 2, 3, 4, 5), 10, "a", 0.5]
    assert "openxmlformats" not in parts(out)[SHEET]


def test_the_rest_of_the_sheet_is_kept(make):
    control = '<controls><from xmlns:d="drawing"><d:col>1</d:col><d:row>2</d:row></from></controls>'
    path = make(None, (SHEET, "(?=</worksheet>)", control), (SHEET, r' r="\w+"', ""))
    out, _ = fill(path)
    assert parts(out)[SHEET].split("</sheetData>")[1] == parts(path)[SHEET].split("</sheetData>")[1]
    assert read(out).to_numpy().tolist()[1:3] == [[2, 20, "b", 0.5], [3, 30, "new", 0.5]]


@pytest.mark.parametrize("text", ["a\r\nb", "part_x0041_", "_x005F_", "a\x07", " 😀 ", "=1+1"])
def test_text_is_what_a_spreadsheet_shows(make, tmp_path, text):
    path = make(lambda s, _: s.write_string("C2", text))
    assert read(fill(path, [text, "b"])[0])["kind"].tolist() == [text, "b", text, "b"]
    write_frames([pd.DataFrame({"kind": ["a", text]})], tmp_path / "new.xlsx")
    assert read(tmp_path / "new.xlsx")["kind"].tolist() == ["a", text]


def test_text_that_looks_like_an_escape_is_protected(tmp_path):
    out = convert(tmp_path, "kind\n_x0041_x0042_\n")
    assert "_x005F_x0041_x005F_x0042_" in "".join(parts(out).values())


@pytest.mark.parametrize("text", ["x" * 32_768, "😀" * 16_384], ids=["letters", "emoji"])
def test_text_that_is_too_long_is_refused(tmp_path, text):
    with pytest.raises(InputError, match="Cell B3 would have 32,768 characters"):
        convert(tmp_path, f"kind,note\na,{'x' * 32_767}\nb,{text}\n")
    assert not (tmp_path / "out.xlsx").exists()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.50", "-2", "", "NA", "1e-05"], [1.5, -2, None, "NA", 1e-5]),
        (["0", "0.25", "0.10000000000000001"], [0, 0.25, 0.1]),
        (["1,5", "1.234,5"], [1.5, 1234.5]),
        (["01234", "20500"], None),
        (["1234567890123456", "5"], None),
        (["+4930123456", "+4930123457"], None),
        (["12E3", "45E1"], None),
        (["1.1", "1.10"], None),
        (["1.250", "950"], None),
        (["01.02.2024", "11.02.2024"], None),
        (["11.02.2024", "10.0.0.1"], None),
        (["5%", "6%"], None),
        (["yes", "no"], None),
    ],
)
def test_numbers_of_a_text_file_become_numbers_and_codes_do_not(tmp_path, cells, expected):
    out = convert(tmp_path, "kind;value\n" + "".join(f"a;{cell}\n" for cell in cells))
    assert column(out, "B") == (expected or cells)


def test_typed_columns_keep_their_meaning(tmp_path):
    row = {"kind": "12", "n": Decimal("1.5"), "long": Decimal("1.2345678901234567"), "v": [1, 2]}
    pd.DataFrame([row | {"inf": float("inf")}]).to_parquet(tmp_path / "t.parquet")
    write_frames([read(tmp_path / "t.parquet")], tmp_path / "t.xlsx")
    assert list(load(tmp_path / "t.xlsx").values)[1] == (
        "12",
        1.5,
        str(row["long"]),
        "[1, 2]",
        "inf",
    )


@pytest.mark.parametrize(
    "damage", [("</sheetData>", ""), ("<v>10<", "<v>ten<"), ("<v>3<", "<v>x<")]
)
def test_a_damaged_sheet_is_refused(make, damage):
    with pytest.raises(InputError, match="damaged"):
        read(make(None, (SHEET, *damage)))
