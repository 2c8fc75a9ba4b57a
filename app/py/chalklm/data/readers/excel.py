"""Excel workbooks: each visible sheet is a table."""

import io
import warnings
from dataclasses import replace

import openpyxl

from chalklm.data.dataset import Dataset, ReadOptions, Source
from chalklm.data.readers.damage import parsing
from chalklm.data.readers.records import UnclearColumn
from chalklm.data.readers.tables import Row, adding_table
from chalklm.errors import ChalkError
from chalklm.jobs import Job

EXCEL_ROWS = 1 << 20


def read(content: bytes, source: Source, options: ReadOptions, dataset: Dataset) -> Job[None]:
    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which hold no text
    tables: list[Source] = []
    unclear: list[UnclearColumn] = []
    with parsing(source, "Excel file"):
        for sheet in openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets:
            if sheet.sheet_state != "visible":
                dataset.leave_out(source, "hidden sheets")
                continue
            table = replace(source, name=f"{source.name}, sheet {sheet.title!r},")
            height = sheet.max_row or EXCEL_ROWS
            sheet.reset_dimensions()  # many programs write a wrong size
            rows = (_row(values, number, height, source) for number, values in enumerate(sheet.values, 1))
            try:
                yield from adding_table(rows, table, options, dataset)
                tables.append(table)
            except UnclearColumn as error:
                unclear.append(error)
                dataset.leave_out(table, "sheets with no clear text column")
    source.documents = sum(table.documents for table in tables)
    if unclear and not source.documents:
        raise unclear[0]
    if tables:
        largest = max(tables, key=lambda table: table.documents)
        source.column, source.columns, source.header = largest.column, largest.columns, largest.header


def _row(values: tuple[object, ...], number: int, height: int, source: Source) -> Row:
    if number > EXCEL_ROWS:
        raise ChalkError(f"{source.name} has more rows than Excel allows. Open it and save it again.")
    return Row(["" if value is None else str(value) for value in values], number, min(number / height, 1.0))
