"""Files of every format, written by libraries other than those that read them (openpyxl and pyarrow excepted)."""

import csv
import io
import json
import zipfile
from urllib.parse import quote

import docx
import openpyxl
import pyarrow
import pyarrow.parquet
from fpdf import FPDF

from chalklm.data import read_files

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
        ("poem.html", as_page(POEM.replace("\n", "<br>")).encode(), [POEM]),
        ("poem.epub", as_epub(POEM.replace("\n", "<p>")), [POEM]),
        ("poem.odt", as_odt(f"<text:p>{POEM.replace(chr(10), '<text:line-break/>')}</text:p>"), [POEM]),
        ("poem.rtf", rb"{\rtf1\ansi \'dcber allen Gipfeln\par ist Ruh,\line in allen Wipfeln}", [POEM]),
        ("poem.srt", f"1\n00:00:01,000 --> 00:00:02,000\n{POEM}\n".encode(), [POEM]),
        (
            "chat.txt",
            b"1.2.2024 klo 9.05 - Aino: Hei?\n1.2.2024 klo 9.06 - Eero: Moi",
            ["Aino: Hei?\nEero: Moi"],
        ),
        *((f"{c}.parquet", as_parquet(records, compression=c), TEXTS) for c in ("snappy", "zstd", "gzip")),
        ("chat.parquet", as_parquet([{"messages": turns}]), chat),
        ("mac.zip", as_zip(mac | {"work/b.parquet": as_parquet(records), "work/c.png": PNG}), [POEM, *TEXTS]),
    ]


def read(name, content, **options):
    return report(name, content, **options).documents


def report(name, content, **options):
    return read_files([(name, content.encode() if isinstance(content, str) else content)], **options)


def as_page(body):
    return f'<!DOCTYPE html><html><head><meta charset="utf-8"><title>Tab</title></head><body>{body}</body></html>'


def as_epub(*chapters, **more):
    """The chapters' names run backwards and need escaping, so that only the spine gives their order."""
    names = [f"part {9 - n}.xhtml" for n in range(len(chapters))]
    items = "".join(f'<opf:item id="c{n}" href="text/{quote(name)}"/>' for n, name in enumerate(names))
    items += '<opf:item id="toc" href="toc.xhtml" properties="nav"/>'
    spine = "".join(f'<opf:itemref idref="{id}"/>' for id in ["toc", *(f"c{n}" for n in range(len(names)))])
    package = (
        f'<opf:package xmlns:opf="o"><opf:manifest>{items}</opf:manifest><opf:spine>{spine}</opf:spine></opf:package>'
    )
    container = '<container><rootfiles><rootfile full-path="book/a.opf"/></rootfiles></container>'
    members = {"mimetype": "application/epub+zip", "META-INF/container.xml": container, "book/a.opf": package}
    pages = {f"book/text/{name}": as_page(chapter) for name, chapter in zip(names, chapters, strict=True)}
    return as_zip(members | {"book/toc.xhtml": as_page("Contents")} | pages | more)


def as_odt(body, prolog="", kind="text"):
    content = f'{prolog}<office:document-content xmlns:office="o" xmlns:text="t">\n {body}\n</office:document-content>'
    return as_zip({"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": content})
