"""Parquet files and folders."""

import csv
import json
from datetime import date, datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from coensemble._tables.files import Edits, open_part, open_table, write_edited
from coensemble._utils.errors import InputError


def save(path, columns, metadata=None, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns, metadata=metadata), path, **options)
    return path


def read(path):
    with open_table(path, ["kind"]) as table:
        return table.read()


def fill(path, label="b", name="out.parquet"):
    """Fill the second of two rows, and add a column."""
    edits = Edits({"kind": label, "p": 1.0}, iter([(None, 1.0), (label, 0.5)]))
    with open_table(path, ["kind"]) as table:
        write_edited(table, edits, path.with_name(name))
    return path.with_name(name)


@pytest.mark.parametrize(
    ("first", "kind", "label", "stored"),
    [
        ("a", pa.large_string(), "é", "é"),
        (b"a", pa.binary(), "é", "é".encode()),
        (b"a", pa.binary(1), "b", b"b"),
        (b"a", pa.dictionary(pa.int32(), pa.binary()), "b", b"b"),
        (date(2024, 1, 1), pa.date32(), "2024-02-01", date(2024, 2, 1)),
        (Decimal("1.50"), pa.decimal128(5, 2), 2.347, Decimal("2.35")),
        (1, pa.int16(), 2.6, 3),
        (None, pa.int16(), 2, 2),
        (None, pa.large_string(), 2, "2"),
    ],
)
def test_the_label_column_keeps_its_type(tmp_path, first, kind, label, stored):
    path = save(tmp_path / "t.parquet", {"kind": pa.array([first, None], kind)})
    column = pq.read_table(fill(path, label))["kind"]
    assert (column.type, column.to_pylist()) == (kind, [first, stored])
    assert not isinstance(read(path)["kind"].iloc[0], bytes)


@pytest.mark.skipif(int(pa.__version__.split(".")[0]) < 21, reason="Cannot write views.")
def test_a_string_view_is_filled(tmp_path):
    path = save(tmp_path / "t.parquet", {"kind": pa.array(["a", None], pa.string_view())})
    column = pq.read_table(fill(path))["kind"]
    assert (column.type, column.to_pylist()) == (pa.string_view(), ["a", "b"])


@pytest.mark.parametrize("kind", [pa.null(), pa.int32(), pa.float64(), pa.bool_(), pa.date32()])
@pytest.mark.parametrize("label", ["b", "007", 2.5])
def test_an_empty_column_takes_the_type_of_the_labels(tmp_path, kind, label):
    path = save(tmp_path / "t.parquet", {"kind": pa.nulls(2, kind)})
    assert pq.read_table(fill(path, label))["kind"].to_pylist() == [None, label]


def test_labels_that_do_not_fit_the_type(tmp_path):
    with pytest.raises(InputError, match=r"'kind', of type int64.*\.csv"):
        fill(save(tmp_path / "t.parquet", {"kind": [1, None]}))


def test_levels_keep_their_order(tmp_path):
    levels, path = ["low", "medium", "high"], tmp_path / "t.parquet"
    pd.DataFrame({"kind": pd.Categorical(["high", None], levels, ordered=True)}).to_parquet(path)
    column = pd.read_parquet(fill(path, "low"))["kind"]
    assert (column.tolist(), column.dtype) == (["high", "low"], pd.CategoricalDtype(levels, True))
    pl.DataFrame({"kind": pl.Series(["high", None], dtype=pl.Enum(levels))}).write_parquet(path)
    column = pl.read_parquet(fill(path, "low"))["kind"]
    assert (column.to_list(), column.dtype) == (["high", "low"], pl.Enum(levels))
    with pytest.raises(InputError, match="not one of its levels"):
        fill(path, "huge")


@pytest.mark.parametrize(
    "times",
    [
        pa.array([datetime(9999, 12, 31, 1, 2, 3, 4), datetime(1, 1, 1)], pa.timestamp("us")),
        pa.array([1_700_000_000_123_456_789, None], pa.timestamp("ns")),
    ],
)
def test_int96_times_are_unchanged(tmp_path, times):
    columns = {"t": times, "kind": ["a", None]}
    path = save(tmp_path / "t.parquet", columns, use_deprecated_int96_timestamps=True)
    out = pq.ParquetFile(fill(path), coerce_int96_timestamp_unit=times.type.unit)
    assert (out.schema[0].physical_type, out.read()["t"].chunk(0)) == ("INT96", times)
    assert read(path)["t"].iloc[0] == times[0].as_py()


def test_stored_schemas_list_the_new_columns_or_go(tmp_path):
    key = b"org.apache.spark.sql.parquet.row.metadata"
    old = {"name": "kind", "type": "string", "nullable": True, "metadata": {"comment": "mine"}}
    metadata = {key: json.dumps({"fields": [old]}), "parquet.avro.schema": "{}", "owner": "me"}
    path = save(tmp_path / "t.parquet", {"kind": ["a", None]}, metadata, compression="zstd")
    out = pq.ParquetFile(fill(path))
    assert set(out.schema_arrow.metadata) == {key, b"owner"}
    assert json.loads(out.metadata.metadata[key])["fields"] == [
        old,
        {"name": "p", "type": "double", "nullable": True, "metadata": {}},
    ]
    assert out.metadata.row_group(0).column(0).compression == "ZSTD"


def test_lists_and_decimals_stay_whole(tmp_path):
    lists, prices = [list(range(2000)), [1, None]], [Decimal("1.25000000"), Decimal("0E-8")]
    path = save(tmp_path / "t.parquet", {"list": lists, "price": prices, "kind": ["a", None]})
    assert read(path)[["list", "price"]].to_dict("list") == {"list": lists, "price": prices}
    with open(fill(path, name="out.csv")) as file:
        rows = list(csv.DictReader(file))
    assert [json.loads(row["list"]) for row in rows] == lists
    assert [row["price"] for row in rows] == ["1.25000000", "0.00000000"]


def test_a_folder_has_the_columns_of_all_its_files(tmp_path):
    save(tmp_path / "zip=01234/year=2024/a.parquet", {"x": [1.5]})
    save(
        tmp_path / "zip=20500/year=__HIVE_DEFAULT_PARTITION__/a.parquet", {"kind": [7], "x": [2.5]}
    )
    with open_table(tmp_path, ["kind"]) as folder:
        assert folder.read().to_dict("list") == {
            "x": [1.5, 2.5],
            "kind": [None, 7],
            "zip": ["01234", "20500"],
            "year": [2024, None],
        }
    assert folder.declared_kinds == {"zip": "category"}
    first, out = open_part(*folder.parts[0][:2]), tmp_path / "out.parquet"
    write_edited(first, Edits({"kind": 7}, iter([(7,)])), out)
    assert pq.read_table(out).to_pydict() == {"x": [1.5], "kind": [7]}
    with pytest.raises(InputError, match="partitioned by 'zip'"):
        write_edited(first, Edits({"zip": "1"}, iter([("1",)])), out)


@pytest.mark.parametrize("opened", ["", "t", "t/data/year=1"])
@pytest.mark.parametrize(
    ("log", "kind"),
    [
        ("_delta_log/0.json", "Delta"),
        (".hoodie/0", "Hudi"),
        ("metadata/v1.metadata.json", "Iceberg"),
    ],
)
def test_tables_with_a_log_are_refused(tmp_path, opened, log, kind):
    save(tmp_path / "t/data/year=1/a.parquet", {"kind": ["a"]})
    save(tmp_path / "t" / log, {"kind": ["a"]})
    with pytest.raises(InputError, match=f"{kind} table"):
        read(tmp_path / opened)


def test_a_damaged_page(tmp_path):
    path = save(tmp_path / "t.parquet", {"kind": list(range(100))})
    path.write_bytes(b"PAR1" + b"\xff" * 50 + path.read_bytes()[54:])
    with pytest.raises(InputError, match="damaged"):
        read(path)
