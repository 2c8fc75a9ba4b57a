"""Parquet: by hyparquet in the browser, and by pyarrow elsewhere."""

import io
from collections.abc import Iterator
from typing import Any

from chalklm.data import limits
from chalklm.data.damage import parsing
from chalklm.data.dataset import Dataset, ParquetReader, ReadOptions, Source
from chalklm.data.readers.json_files import json_lines
from chalklm.data.readers.records import adding_records
from chalklm.errors import ChalkError
from chalklm.jobs import Job, wait_for
from chalklm.sizes import format_bytes


def read(
    content: bytes, source: Source, options: ReadOptions, dataset: Dataset, in_browser: ParquetReader | None
) -> Job[None]:
    with parsing(source, "Parquet file"):
        if in_browser is None:
            records = _arrow_rows(content, source)
        elif (text := (yield from wait_for(in_browser(content)))) is not None:
            records = json_lines(text, source)
        else:
            raise _too_large(source)
        yield from adding_records(records, source, options, dataset)


def _arrow_rows(content: bytes, source: Source) -> Iterator[tuple[Any, float]]:
    try:
        from pyarrow.parquet import ParquetFile
    except ModuleNotFoundError:
        raise ChalkError(f"Reading {source.name} outside a browser needs pyarrow: pip install pyarrow") from None

    file = ParquetFile(io.BytesIO(content))
    groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
    if (
        sum(group.total_byte_size for group in groups) > limits.MAX_BYTES
        or file.metadata.num_rows > limits.MAX_DOCUMENTS
    ):
        raise _too_large(source)
    rows = (row for batch in file.iter_batches(batch_size=64, use_threads=False) for row in batch.to_pylist())
    for index, row in enumerate(rows):
        yield (
            {key: None if isinstance(value, bytes) else value for key, value in row.items()},
            index / file.metadata.num_rows,
        )


def _too_large(source: Source) -> ChalkError:
    return ChalkError(
        f"{source.name} unpacks past the limit of {format_bytes(limits.MAX_BYTES)} or "
        f"{limits.MAX_DOCUMENTS:,} rows. Use a part of it."
    )
