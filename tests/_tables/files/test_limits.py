"""Tables that are too large are refused before they are loaded."""

import gzip
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import command

from coensemble._tables.files import open_table
from coensemble._utils.errors import InputError
from coensemble._utils.limits import check_table_size

FAT = "x" * 900_000
ARFF = "@relation r\n@attribute x string\n@attribute kind {a}\n@data\n"


def cap_memory():
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (1_500_000_000,) * 2)


def refusal(path):
    with pytest.raises(InputError) as caught, open_table(path, ["kind"]) as table:
        table.read()
    return str(caught.value)


def repeated(path, head, piece, times):
    # Members of a gzip file can be joined, so a large file costs one compression.
    path.write_bytes(gzip.compress(head.encode()) + gzip.compress(piece.encode()) * times)
    return path


@pytest.mark.parametrize(
    ("name", "head", "piece", "message"),
    [
        ("t.jsonl.gz", '{"kind": "', FAT, "too many characters on one line"),
        ("t.csv.gz", "x,kind\n" + "1,a\n" * 200, FAT, "too many characters on one line"),
        ("t.csv.gz", "x,kind\n", FAT + ",a\n", "too many bytes"),
        ("t.jsonl.gz", "", f'{{"x": "{FAT}", "kind": 1}}\n', "too many bytes"),
        ("t.arff.gz", ARFF, FAT + ",a\n", "too many bytes"),
    ],
    ids=["json line", "csv line", "csv cells", "json cells", "arff cells"],
)
def test_text_past_a_limit(tmp_path, name, head, piece, message):
    assert message in refusal(repeated(tmp_path / name, head, piece, 5_000))


@pytest.mark.skipif(sys.platform != "linux", reason="Needs Linux's limit on memory.")
def test_the_command_refuses_under_a_cap_on_memory(tmp_path):
    # Were the lines parsed before they are counted, the second would be the complaint.
    rows = repeated(tmp_path / "t.jsonl.gz", '{"kind": 1}\n', "1\n" * 100_000, 300)
    cells = repeated(tmp_path / "t.csv.gz", "x,kind\n", FAT + ",a\n", 5_000)
    for path, message in [(rows, "too many rows"), (cells, "too many bytes")]:
        result = command("label", path, "--target", "kind", preexec_fn=cap_memory)
        assert (result.returncode, message in result.stderr) == (1, True), result.stderr


def test_parquet_cells_that_are_stored_once_count_for_each_row(tmp_path):
    cells = pa.DictionaryArray.from_arrays([0] * 5_000, [FAT])
    table = pa.table({"x": cells, "kind": ["a"] * 5_000})
    pq.write_table(table, tmp_path / "t.parquet", store_schema=False)
    assert "too many bytes" in refusal(tmp_path / "t.parquet")


@pytest.mark.parametrize(
    ("name", "head", "row"),
    [("t.csv.gz", "x,kind\n", FAT + ",a\n"), ("t.jsonl.gz", "", f'{{"x": "{FAT}"}}\n')],
    ids=["csv", "json"],
)
def test_long_cells_come_in_small_chunks(tmp_path, name, head, row):
    with open_table(repeated(tmp_path / name, head, row, 80), ["kind"]) as table:
        assert [len(chunk) for chunk in table.chunks()] == [36, 36, 8]


def test_only_the_sample_counts_toward_the_bytes():
    check_table_size(20_000_000, 2, 40 * 10**9)
    check_table_size(4_000, 20_000, 20 * 80_000_000)
    with pytest.raises(InputError, match="600,000,000 in 200,000 rows"):
        check_table_size(1_000_000, 2, 3 * 10**9)
