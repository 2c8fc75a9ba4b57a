import json
import tracemalloc
import unicodedata
import zipfile
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chalklm.data import Dataset, limits, read_files
from chalklm.data.dataset import tidy
from chalklm.data.readers import json_values
from chalklm.data.reading import load_paths
from chalklm.errors import ChalkError
from chalklm.server.messages import one_line
from tests.data.samples import (
    PNG,
    POEM,
    ROWS,
    TEXTS,
    as_csv,
    as_docx,
    as_jsonl,
    as_parquet,
    as_pdf,
    as_xlsx,
    as_zip,
    every_format,
    read,
    report,
)

FORMATS = every_format()
CLEAN = as_csv(ROWS)
CHAT = (("user", "Hi"), ("assistant", "Yo"))
TURNS = [{"role": role, "content": content} for role, content in CHAT]
seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)


@pytest.mark.parametrize(("name", "content", "documents"), FORMATS, ids=[name for name, *_ in FORMATS])
def test_each_format(name, content, documents):
    assert read(name, content) == documents


def test_several_files_keep_their_order():
    dataset = read_files((name, content) for name, content, _ in FORMATS)
    assert dataset.documents == [document for *_, documents in FORMATS for document in documents]
    assert dataset.left_out["mac.zip", "hidden and system files"] == 2
    assert any(name == "mac.zip/work/c.png" and "picture" in why for name, why in dataset.left_out)


SAVED_AS = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 with no mark": CLEAN.encode("utf-16-be"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "decomposed": unicodedata.normalize("NFD", CLEAN),
    "semicolons": as_csv(ROWS, ";"),
    "tabs": as_csv(ROWS, "\t"),
    "separator hint": "sep=;\n" + as_csv(ROWS, ";"),
    "title": "Our stories, spring term\n\n" + CLEAN,
    "padded title": as_csv([["Our stories", "", ""], ["", "", ""], *ROWS], ";"),
    "Markdown fence": f"```csv\n{CLEAN}```\n",
    "empty rows": as_csv([[], ROWS[0], ["", "", ""], *ROWS[1:], [], [" "]]),
    "upper-case header": CLEAN.replace("id,text,label", "ID, Text ,LABEL"),
    "another header": CLEAN.replace("id,text,label", "nro,tarina,luokka"),
    "title and another header": "Stories\n" + CLEAN.replace("id,text,label", "nro,tarina,luokka"),
    "padded cells": as_csv([[f" {cell} " if "\n" not in cell else cell for cell in row] for row in ROWS]),
    "spaces after the commas": "id, text, label\n" + "".join(f"1, {as_csv([[text]]).strip()}, a\n" for text in TEXTS),
    "pandas' index": as_csv([["", "tarina"], *enumerate(TEXTS)]),
    "pandas' index, with tabs": as_csv([["", "tarina", ""], *([*row, ""] for row in enumerate(TEXTS))], "\t"),
    "Mac Roman": CLEAN.encode("mac_roman"),
    "no header": as_csv(ROWS[1:]),
    "one column": as_csv([row[1:2] for row in ROWS]),
    "one column, title": as_csv([["Stories"], *(row[1:2] for row in ROWS)]),
    "one column, no header": as_csv([row[1:2] for row in ROWS[1:]]),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_as_people_save_it(form):
    assert read("a.csv", SAVED_AS[form]) == TEXTS


@pytest.mark.parametrize(
    "items",
    [
        ["Emma", "Olivia", "Ava"],
        ["apple", "pear", "name", "word"],
        ["Well, hello there", "No, thank you", "Yes, please"],
        ['"Hello," she said', "Fine"],
    ],
)
def test_a_list_with_no_header_keeps_every_item(items):
    assert read("a.csv", "\n".join(items)) == items
    assert read("a.xlsx", as_xlsx([[item] for item in items])) == items


def test_the_header_and_column_can_be_chosen():
    assert read("a.csv", "Name\nEmma\n") == read("a.csv", "Name,\nEmma,\n") == ["Emma"]
    assert read("a.csv", "Name\nEmma\n", header=False) == ["Name", "Emma"]
    assert read("a.csv", "Pupil\nEmma\n", header=True) == read("a.csv", "Pupil\nEmma\n", column="pupil") == ["Emma"]
    assert read("a.csv", CLEAN, column="LABEL") == read("a.csv", CLEAN, column="3") == list("baba")
    assert read("a.csv", "q,a\nHi,Yo\n", column="q + a") == [CHAT]


FACTS = ["Owls hunt at night.", "Ice floats, you know.", "Snails are slow!"]


@pytest.mark.parametrize(
    ("top", "items"),
    [
        *((top, FACTS) for top in (["fact"], ["Fun fact"], ["Tosiasia"], ["Our class list", "fact"])),
        *(
            ([top], ["Biscuit", "Mr Pepper", "Waffles"])
            for top in ("pet_name", "petName", "animal", "ANIMAL", "Pet Name", "Pet", "Cats:")
        ),
        (["Otsikko"], ["a headline has no full stop", "and nor has this one"]),
    ],
    ids=lambda value: value[-1],
)
def test_the_header_of_one_column_is_no_document(top, items):
    rows = [[item] for item in top + items]
    assert read("pets.csv", as_csv(rows)) == read("pets.xlsx", as_xlsx(rows)) == items


def test_a_first_row_that_may_be_a_header_is_kept_and_pointed_out():
    dataset = report("a.csv", "Animal\nCat\nDog\n")
    assert dataset.documents == ["Animal", "Cat", "Dog"] and "'Animal', is read as text" in dataset.sources[0].notes[0]
    assert not report("a.csv", "Animal\nCat\nDog\n", header=False).sources[0].notes


@pytest.mark.parametrize("header", ["name, story", "oppilas, tarina", "Name; Story", 'name, "story"', ""])
def test_a_table_typed_with_a_space_after_each_comma(header):
    mark = ";" if ";" in header else ","
    assert read("a.csv", header + "".join(f'\nAl{mark} "{fact}"' for fact in FACTS)) == FACTS


def test_a_long_cell():
    assert read("a.csv", as_csv([ROWS[0], ["1", "long, " * 40_000, "a"]])) == ["long, " * 40_000]


def test_a_workbook_with_a_title_and_a_sheet_of_notes():
    notes = [["who", "where"], ["Ada", "London"], ["Alan", "Leeds"]]
    dataset = read_files(
        [("a.xlsx", as_xlsx([["Stories"], [], *([None, *row] for row in ROWS)], notes, [["Saved in May"]], ROWS))]
    )
    assert dataset.documents == TEXTS * 2
    assert {why for _, why in dataset.left_out} >= {"title rows above the table", "sheets with no clear text column"}


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Hélène a trouvé une plume grise près de la forêt.", "cp1252"),
        ("Hélène a trouvé une plume grise près de la forêt.", "mac_roman"),
        ("Die älteren Schüler gießen täglich die Kürbisse.", "mac_roman"),
        ("Zoë\nJosé\nBjörn\nFrançois\n", "cp1252"),
        ("Мороз и солнце; день чудесный! Ещё ты дремлешь, друг прелестный.", "cp1251"),
        ("吾輩は猫である。名前はまだ無い。どこで生れたかとんと見当がつかぬ。", "shift_jis"),
        ("天地玄黄，宇宙洪荒。日月盈昃，辰宿列张。寒来暑往，秋收冬藏。我们今天学习中文。", "gb18030"),
        ("BMW makes cars \x1b[31min red\x1b[0m", "utf-8"),
        ("Emma\0\n" + "Zoë\nJosé\nBjörn\n" * 9, "utf-8"),
        ("plain " * 60_000 + "until the café at the very end", "cp1252"),
    ],
    ids=lambda value: ascii(value[:8]),
)
def test_encodings_are_recognised(text, encoding):
    assert read("a.txt", text.encode(encoding)) == [text]


def test_a_guess_at_the_encoding_is_said_to_be_one():
    notes = {
        kind: read_files([("a.txt", POEM.encode(kind))]).sources[0].notes for kind in ("utf-8", "utf-16", "cp1252")
    }
    assert not notes["utf-8"] + notes["utf-16"] and "cp1252, is a guess" in notes["cp1252"][0]


@seeded
@given(st.lists(st.sampled_from(["é", "ệ", "한", "が", "ো", "a", "\n"]), min_size=100, max_size=400))
def test_accents_are_composed_wherever_they_fall(letters):
    text = "".join(letters) * 3
    assert tidy(unicodedata.normalize("NFD", text)) == text


def test_a_pile_of_accents_is_sorted_a_stretch_at_a_time(monkeypatch):
    lengths, normalize = [], unicodedata.normalize
    monkeypatch.setattr(unicodedata, "normalize", lambda form, text: lengths.append(len(text)) or normalize(form, text))
    [text] = read("a.txt", "a" + "\u0301\u0316" * 100_000)
    assert (text[0], len(text)) == ("á", 200_000) and one_line("a" + "\u0301\u0316" * 100_000) == text
    assert max(lengths) < 300


def test_a_corrupt_byte_in_utf8_is_left_out_and_counted():
    text = "Hyvää päivää, café\n" * 3
    for damaged, wanted, encoding in [(b"\xff" + text.encode(), text, "utf-8"), ("é☃".encode()[:-2], "é", None)]:
        dataset = read_files([("a.txt", damaged)], encoding=encoding)
        assert (dataset.documents, dataset.sources[0].encoding) == ([wanted], "utf-8")
        assert dataset.left_out == {("a.txt", "damaged bytes, which are not UTF-8"): 1}


def test_the_encoding_can_be_chosen():
    assert read("a.txt", "æ".encode("mac_roman"), encoding="mac_roman") == ["æ"]


def test_a_markdown_fence_is_no_part_of_a_list_or_of_json():
    assert read("a.csv", "```\nName\nZoë\n```") == read("a.json", '\n```json\n["Zoë"]\n```\n') == ["Zoë"]
    assert read("a.md", "```\nZoë\n```") == ["```\nZoë\n```"]


def test_lines():
    names = [f"name{i}" for i in range(300)]
    assert read("a.txt", "\n".join(names)) == names
    assert read("a.txt", "\n".join(names), lines=False) == ["\n".join(names)]
    assert read("a.txt", "a b\n\n c\n", lines=True) == ["a b", " c"]
    assert read("a.docx", as_docx(POEM), lines=True) == POEM.split("\n")


@pytest.mark.parametrize(
    "record",
    [
        {"messages": TURNS},
        {"Messages": [{"Role": "User", "Content": [{"type": "text", "text": "Hi"}]}, TURNS[1]]},
        {"id": "x", "conversations": [{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Yo"}]},
        {"prompt": "Hi", "completion": "Yo"},
        {"prompt": TURNS[:1], "completion": TURNS[1:]},
        {"instruction": "Hi", "input": "", "output": "Yo", "text": "Hi Yo"},
        TURNS,
    ],
)
def test_conversation_forms(record):
    assert read("a.jsonl", as_jsonl([record])) == read("a.json", json.dumps(record, indent=1)) == [CHAT]
    for content in as_jsonl([record] * 2), json.dumps([record] * 2, indent=1), json.dumps({"data": [record] * 2}):
        assert read("a.json", content) == read("a.jsonl", content) == [CHAT] * 2


def test_conversations_in_tables():
    assert read("a.csv", "Instruction;Input;Output\nAdd;1 2;3\n") == [(("user", "Add\n\n1 2"), ("assistant", "3"))]
    assert read("a.csv", as_csv([["messages"], [json.dumps(TURNS)]])) == [CHAT]


def test_what_cannot_be_used_is_counted():
    records = [{"text": "a"}, {"text": " "}, {"text": None}, [{"role": "tool", "content": "x"}], "b"]
    dataset = read_files([("a.jsonl", as_jsonl([*records, [{"role": "text", "content": "c"}]]))])
    assert dataset.documents == ["a", "b", "c"]
    assert sorted(dataset.left_out.values()) == [1, 2]
    assert read_files([("a.pdf", as_pdf("Hi", ""))]).left_out == {("a.pdf", "pages with no text, perhaps scanned"): 1}


def nested_zips(depth):
    return as_zip({"z.zip": nested_zips(depth - 1)} if depth > 1 else {"a.txt": "hi"})


BAD = [
    ("a.txt", " \n", "is empty"),
    ("a.csv", "id,text\n", "is empty"),
    ("a.json", "", "is empty"),
    ("a.jsonl", '{"text": "a"}\n\n{"text": "b"\n{"text": "c"}\n', "line 3, column 13.*Mend"),
    ("a.jsonl", '{"text": "a\n{"text": "c"}\n', "line 1.*Mend"),
    ("a.json", '[\n"a",\n"b" "c"]', "line 3, column 5"),
    ("a.json", "[" * 100_000, "more than 64 levels"),
    ("a.jsonl", '"a"\n' + '{"a":' * 65 + "1" + "}" * 65, "line 2, nests"),
    ("a.csv", "english,french\nthe cat,le chat\nthe dog,le chien\n", "not clear.*Choose one: 'english', 'french'"),
    ("a.csv", "id,text,label\n1,,yes\n2,,no\n", "'text' of a.csv begins with no text"),
    ("a.jsonl", '```json\n"a"\n"b\n```', "line 3"),
    ("a.csv", 'id,text\n1,"open\n2,b\n', "line 2.*quotation mark"),
    ("a.csv", "id,text\n1,a\n2,b,c\n3,d\n", "line 3.*double quotes"),
    ("a.json", json.dumps({str(n): "a" for n in range(1001)}), "more than 1,000 keys"),
    ("a.pdf", as_pdf("", ""), "scanned.*OCR"),
    ("a.pdf", as_pdf("Hi", password="x"), "locked.*no password"),
    ("a.pdf", as_pdf("Hi")[:300], "damaged"),
    ("a.pdf", "just text", "not really"),
    ("a.txt", PNG, "picture"),
    ("a.docx", as_docx("Hi")[:-50], "damaged"),
    ("a.doc", b"\xd0\xcf\x11\xe0" + bytes(600), "old or password-locked"),
    ("a.pptx", as_zip({"[Content_Types].xml": "<a/>"}), "Save it"),
    ("a.parquet", as_parquet([{"text": "a"}])[:-9], "damaged"),
    ("a.zip", as_zip({"b.png": PNG}), "no text to use.*picture"),
    ("a.zip", as_zip({"b.jsonl": '"a"\n{'}), "a.zip/b.jsonl, line 2"),
    ("a.zip", as_zip({"a.txt": "hi"}, zipfile.ZIP_BZIP2), "unusual kind of compression"),
    ("a.zip", b"PK\5\6" + b"PK\1\2" * 10_001, "10,000 files"),
    ("a.zip", nested_zips(4), "more than 3 deep"),
]


@pytest.mark.parametrize(("name", "content", "message"), BAD, ids=[f"{name} {message}" for name, _, message in BAD])
def test_bad_input_names_the_file_and_the_cause(name, content, message):
    with pytest.raises(ChalkError, match=message) as caught:
        read(name, content)
    assert name in str(caught.value) and "\n" not in str(caught.value)


def test_bad_choices():
    for options, message in [
        ({"column": "nope"}, "no column called 'nope'.*'text'"),
        ({"encoding": "nope"}, "no encoding called"),
        ({"encoding": "ascii"}, "a.csv is not ascii"),
    ]:
        with pytest.raises(ChalkError, match=message):
            read("a.csv", CLEAN, **options)


def test_brackets_inside_strings_are_not_nesting():
    assert read("a.json", json.dumps(['\\"' + "[" * 100])) == ['\\"' + "[" * 100]
    assert read("a.zip", nested_zips(3)) == ["hi"]


def test_limits(tmp_path, monkeypatch):
    with (tmp_path / "big.txt").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(ChalkError, match=r"big\.txt.*100,000,001 bytes, and the limit is 100 MB"):
        load_paths([tmp_path / "big.txt"])
    monkeypatch.setattr(limits, "MAX_BYTES", 50_000)
    monkeypatch.setattr(limits, "MAX_DOCUMENTS", 100)
    for name, content, message in [
        ("a.zip", as_zip({"a.txt": "a" * 60_000}), "unpacks to"),
        ("a.zip", as_zip({f"{n}.zip": as_zip({"a.txt": "a" * 30_000}) for n in "ab"}), "unpacks to"),
        ("a.docx", as_docx("a" * 60_000), "unpacks to"),
        ("a.parquet", as_parquet([{"text": "a" * 1000}] * 60), "brings the data to"),
        ("a.csv", "a\n" * 101, "100 documents"),
    ]:
        with pytest.raises(ChalkError, match=message):
            read(name, content)


HOSTILE = {
    "a.json": (lambda: "[" + "{}," * 3_000_000 + "{}]", "2,000,000 documents"),
    "b.json": (lambda: '{"data": [[' + "[]," * 6_100_000 + "[]]]}", "6,000,000 lists and objects"),
    "c.json": (lambda: '["\\\\", ' + '"", ' * 300_000 + "[" * 70, "more than 64 levels"),
    "a.jsonl": (lambda: "{}\n" * 2_000_001, "2,000,000 documents"),
    "a.csv": (lambda: "a," * 5_000_000, "1,000 columns"),
    "b.csv": (lambda: "id,text\n" * 300 + '"\n",' * 2_000_000, "1,000 columns"),
    "c.csv": (lambda: "text\n" + "a\n" * 2_000_001, "2,000,000 documents"),
    "d.csv": (lambda: "text\na" + "\n" * 10_000_001, "10,000,000 lines"),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_too_much_is_refused_before_it_is_parsed(name, monkeypatch):
    make, message = HOSTILE[name]
    content = make().encode()
    monkeypatch.setattr(Dataset, "add", lambda *_: pytest.fail("A document was made."))
    tracemalloc.start() if name not in ("c.csv", "a.jsonl") else None  # tracing two million lines would take long
    try:
        with pytest.raises(ChalkError, match=message):
            read(name, content, encoding="ascii")
        assert tracemalloc.get_traced_memory()[1] < len(content) + 30e6
    finally:
        tracemalloc.stop()


values = st.recursive(
    st.none() | st.booleans() | st.text('a"\\[{,é'),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text('k"\\'), inner, max_size=3),
)


@seeded
@given(values, st.sampled_from([None, 1]), st.integers(1, 9), st.integers(0, 99))
def test_long_json_is_parsed_in_parts_as_the_library_parses_it_whole(value, indent, part, at):
    text = json.dumps(value, indent=indent)
    with mock.patch.object(json_values, "PART", part):
        assert json_values.parse_json(text, "a") == value
        try:
            wanted = json.loads(cut := text[:at] + text[at + 1 :], strict=False)
        except ValueError:
            with pytest.raises(ChalkError, match="broken JSON"):
                json_values.parse_json(cut, "a")
        else:
            assert json_values.parse_json(cut, "a") == wanted


cells = st.text(st.sampled_from('ab é,;\t|"\n\u2028😀'), min_size=1).filter(lambda text: text == text.strip())


@seeded
@given(st.lists(cells, min_size=1, max_size=6), st.sampled_from(",;\t|"), st.sampled_from(["\n", "\r\n"]))
def test_any_cells_come_back(texts, separator, ending):
    rows = [["id", "text"], *enumerate(texts)]
    assert read("a.csv", as_csv(rows, separator, lineterminator=ending)) == texts
    assert read("a.jsonl", as_jsonl({"text": text} for text in texts)) == texts


@seeded
@given(st.sampled_from(FORMATS), st.data())
def test_a_damaged_file_is_read_or_refused(sample, data):
    name, content, _ = sample
    at = data.draw(st.integers(0, len(content)))
    damaged = content[:at] + data.draw(st.binary(max_size=4)) + content[at + data.draw(st.integers(0, 40)) :]
    try:
        assert read(name, damaged)
    except ChalkError as error:
        assert name in str(error)
