"""Excel workbooks: the sheet with the most text, and any other whose column has the same name."""

import io
import warnings
from dataclasses import replace

import openpyxl

from chalklm.data.damage import parsing
from chalklm.data.dataset import Dataset, ReadOptions, Source, UnclearColumn
from chalklm.data.limits import refuse_oversize
from chalklm.data.readers.conversations import fold
from chalklm.data.readers.tables import Row, adding_table
from chalklm.errors import ChalkError
from chalklm.jobs import Job, Step

EXCEL_ROWS = 1 << 20


def read(content: bytes, source: Source, options: ReadOptions, dataset: Dataset) -> Job[None]:
    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which hold no text
    sheets: list[tuple[Source, Dataset]] = []
    unclear: list[UnclearColumn] = []
    yield Step("opening", 0.0)
    with parsing(source, "Excel file"):
        for sheet in openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets:
            table, found = replace(source, name=f"{source.name} (sheet {sheet.title})", notes=[]), Dataset()
            if sheet.sheet_state != "visible":
                dataset.leave_out(table, "hidden sheets")
                continue
            height = sheet.max_row or EXCEL_ROWS
            sheet.reset_dimensions()  # many programs write a wrong size
            rows = (_row(values, number, height, source) for number, values in enumerate(sheet.values, 1))
            try:
                yield from adding_table(rows, table, options, found)
                sheets += [(table, found)] if found.documents else []
            except UnclearColumn as error:
                unclear.append(error)
                dataset.leave_out(table, "sheets with no clear text column")
            refuse_oversize(source.name, sum(found.characters for _, found in sheets), unpacked=True)
    # A sheet of notes does not stand in for a table whose column is unclear.
    if unclear and not any(table.header for table, _ in sheets):
        raise unclear[0]
    if not sheets:
        return
    main, _ = max(sheets, key=lambda sheet: (bool(sheet[0].header), sheet[1].characters))
    source.column, source.columns, source.header = main.column, main.columns, main.header
    for table, found in sheets:
        if table is main or (table.header and fold(table.column or "") == fold(main.column or "")):
            dataset.left_out += found.left_out
            dataset.examples |= found.examples
            source.notes += table.notes
            for document in found.documents:
                dataset.add(source, document)
        else:
            dataset.leave_out(table, "sheets without the main sheet's column")


def _row(values: tuple[object, ...], number: int, height: int, source: Source) -> Row:
    if number > EXCEL_ROWS:
        raise ChalkError(f"{source.name} has more rows than Excel allows. Open it and save it again.")
    if values.count(None) == len(values):  # formatting alone can make a row 16,384 cells wide
        values = ()
    return Row(["" if value is None else str(value) for value in values], number, min(number / height, 1.0))
