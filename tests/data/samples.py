"""Files of every format, written by libraries other than those that read them (openpyxl and pyarrow excepted)."""

import csv
import io
import json
import zipfile

import docx
import openpyxl
import pyarrow
import pyarrow.parquet
from fpdf import FPDF

TEXTS = ["Le café était très bon, n’est-ce pas?", 'She said "no"; he left.', "Two lines\nin one cell", "Hyvää päivää"]
ROWS = [["id", "text", "label"], *([str(i), text, "ab"[i % 2]] for i, text in enumerate(TEXTS, 1))]
POEM = "Über allen Gipfeln\nist Ruh,\nin allen Wipfeln"
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256))


def as_csv(rows, separator=",", **options):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, **{"lineterminator": "\n"} | options).writerows(rows)
    return out.getvalue()


def as_jsonl(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def as_xlsx(*sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


def as_docx(*paragraphs):
    document, out = docx.Document(), io.BytesIO()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    document.save(out)
    return out.getvalue()


def as_pdf(*pages, password=None):
    pdf = FPDF()
    pdf.set_font("helvetica")
    if password:
        pdf.set_encryption(owner_password="owner", user_password=password)
    for text in pages:
        pdf.add_page()
        pdf.rect(10, 100, 50, 50)
        if text:
            pdf.multi_cell(0, 8, text)
    return bytes(pdf.output())


def as_parquet(records, **options):
    out = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), out, **options)
    return out.getvalue()


def as_zip(members, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def every_format():
    """(name, content, the documents in it)."""
    records = [{"id": 2**40 + i, "text": text} for i, text in enumerate(TEXTS)]
    turns = [{"role": "user", "content": "Hei?"}, {"role": "assistant", "content": "Moi ☃"}]
    chat = [(("user", "Hei?"), ("assistant", "Moi ☃"))]
    mac = {"work/": b"", "work/a.txt": POEM, "__MACOSX/work/._a.txt": b"\0\5\26\7", "work/.DS_Store": b"\0\0\0\1Bud1"}
    return [
        ("poem.txt", POEM.encode(), [POEM]),
        ("poem.md", POEM.encode("utf-16"), [POEM]),
        ("code.py", b"def f():\r\n    return 1\r\n", ["def f():\n    return 1\n"]),
        ("rows.CSV", as_csv(ROWS, ";").encode("cp1252"), TEXTS),
        ("rows.tsv", as_csv(ROWS, "\t").encode(), TEXTS),
        ("rows.xlsx", as_xlsx(ROWS), TEXTS),
        ("rows.json", json.dumps(records, indent=2).encode(), TEXTS),
        ("chat.jsonl", as_jsonl([{"messages": turns}]), chat),
        ("poem.pdf", as_pdf(POEM), [POEM]),
        ("poem.docx", as_docx("Über allen Gipfeln\nist Ruh,", "in allen Wipfeln"), [POEM]),
        *((f"{c}.parquet", as_parquet(records, compression=c), TEXTS) for c in ("snappy", "zstd", "gzip")),
        ("chat.parquet", as_parquet([{"messages": turns}]), chat),
        ("mac.zip", as_zip(mac | {"work/b.parquet": as_parquet(records), "work/c.png": PNG}), [POEM, *TEXTS]),
    ]
