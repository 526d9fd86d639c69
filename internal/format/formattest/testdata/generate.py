"""Writes the sample files with pyarrow: one seeded table in many forms, and its values as text.

Run it in this directory. rows.txt.gz has a line for each row, in the form that formattest.Spell gives.
"""
import datetime, decimal, gzip, random, struct

import pyarrow as pa
import pyarrow.orc as orc
import pyarrow.parquet as pq

ROWS = 260
decimal.getcontext().prec = 50
rng = random.Random(1)
EPOCH = datetime.datetime(1970, 1, 1)


def nullable(make, share=0.15):
    return lambda i: None if rng.random() < share else make(i)


def word(i):
    return rng.choice(["", "é", "pear", "twelve bytes", "thirteen byte", "a longer string than that"])


def integer(bits):
    return lambda i: rng.randrange(-(1 << bits - 1), 1 << bits - 1)


def listed(make):
    return nullable(lambda i: [make(i) for _ in range(rng.randrange(4))])


small = nullable(integer(4))
point = pa.struct([("x", pa.int32()), ("tags", pa.list_(pa.string()))])
COLUMNS = [
    ("id", pa.int64(), lambda i: i * 3),
    ("flag", pa.bool_(), nullable(lambda i: i % 3 == 0)),
    ("tiny", pa.int8(), nullable(integer(8))),
    ("runs", pa.int16(), lambda i: None if 40 <= i < 130 else i // 25),
    ("outliers", pa.int32(), lambda i: 1 << 30 if i % 47 == 9 else rng.randrange(-20, 20)),
    ("wide", pa.int64(), nullable(integer(64), 0.6)),
    ("single", pa.float32(), nullable(lambda i: i / 4 - 20)),
    ("double", pa.float64(), nullable(lambda i: float("nan") if i % 50 == 0 else i / 8)),
    ("price", pa.decimal128(9, 2), nullable(lambda i: decimal.Decimal(integer(12)(i)).scaleb(-2))),
    ("huge", pa.decimal128(38, 5), nullable(lambda i: decimal.Decimal(integer(rng.choice([9, 60, 120]))(i)).scaleb(-5), 0.6)),
    ("day", pa.date32(), nullable(lambda i: (EPOCH + datetime.timedelta(days=i * 9 - 900)).date())),
    ("moment", pa.timestamp("us"), nullable(lambda i: EPOCH + datetime.timedelta(days=i * 400 - 36000, microseconds=i * 250))),
    ("word", pa.string(), nullable(word)),
    ("name", pa.string(), nullable(lambda i: "customer number %04d" % i)),
    ("matrix", pa.list_(pa.list_(pa.int32())), listed(listed(small))),
    ("point", point, nullable(lambda i: {"x": small(i), "tags": listed(nullable(word))(i)})),
    ("lookup", pa.map_(pa.string(), pa.int32()), nullable(lambda i: [("k%d" % k, small(i)) for k in range(rng.randrange(3))])),
]


def spell(value):
    if value is None:
        return "null"
    if isinstance(value, (list, tuple, dict)):
        return "[" + " ".join(map(spell, value.values() if isinstance(value, dict) else value)) + "]"
    if isinstance(value, str):
        return "x" + value.encode().hex()
    if isinstance(value, float):
        return "nan" if value != value else "f" + struct.pack(">d", value).hex()
    if isinstance(value, decimal.Decimal):
        return str(int(value.scaleb(-value.as_tuple().exponent)))
    if isinstance(value, datetime.datetime):
        return str((value - EPOCH) // datetime.timedelta(microseconds=1) * 1000)
    if isinstance(value, datetime.date):
        return str((value - EPOCH.date()).days)
    return str(int(value))


values = {name: [make(i) for i in range(ROWS)] for name, _, make in COLUMNS}
table = pa.table(values, pa.schema([(name, kind) for name, kind, _ in COLUMNS]))
with gzip.GzipFile("rows.txt.gz", "wb", mtime=0) as out:
    out.write("".join(spell(list(row)) + "\n" for row in zip(*values.values())).encode())

paged = dict(data_page_size=1, write_batch_size=60, store_schema=False)
pq.write_table(table, "dictionary.parquet", compression="snappy", write_page_index=True, write_page_checksum=True,
               dictionary_pagesize_limit=600, use_deprecated_int96_timestamps=True, **paged)
pq.write_table(table, "plain.parquet", compression="lz4", use_dictionary=False, row_group_size=150,
               store_decimal_as_integer=True, write_statistics=["id", "double"], **paged)
encodings = dict.fromkeys(["id", "tiny", "outliers", "wide", "moment"], "DELTA_BINARY_PACKED")
encodings.update(dict.fromkeys(["single", "double", "price", "day"], "BYTE_STREAM_SPLIT"))
encodings.update(flag="RLE", huge="DELTA_BYTE_ARRAY", name="DELTA_BYTE_ARRAY", word="DELTA_LENGTH_BYTE_ARRAY")
pq.write_table(table, "delta.parquet", compression="zstd", data_page_version="2.0", use_dictionary=False,
               column_encoding=encodings, write_statistics=False, **paged)
orc.write_table(table, "version1.orc", file_version="0.11", row_index_stride=50)
orc.write_table(table, "version2.orc", compression="zlib", row_index_stride=50, dictionary_key_size_threshold=0.5,
                bloom_filter_columns=[1, 4, 5, 6, 13, 14], bloom_filter_fpp=0.001)
