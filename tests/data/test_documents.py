"""Subtitles, web pages, e-books, word processors' files and PDFs."""

import pytest

from chalklm.data.readers import rtf
from chalklm.errors import ChalkError
from tests.data.samples import as_epub, as_odt, as_page, as_pdf, read, report

CUES = "It is 3 < 4 & 5 > 2.\nTwo lines\n1984\n- Yes.\n- Yes."
SRT = (
    "1\n00:00:01,200 --> 00:00:03,900\n{\\an8}It is <i>3 < 4</i> & 5 > 2.\n\n"
    '2\n00:00:04,000 --> 00:00:05,000 X1:1 X2:2\n<font color="red">Two lines</font>\n1984\n\n'
    "3\n00:00:05,000 --> 00:00:06,000\n\n"
    "4\n00:00:06,000 --> 00:00:07,000\n- Yes.\n\n5\n00:00:07,000 --> 00:00:08,000\n- Yes.\n"
)
VTT = (
    "WEBVTT - Lesson\nKind: captions\n\nSTYLE\n::cue { color: red }\n\n"
    "intro\n00:01.200 --> 00:03.900 align:start\n<v.loud Al>It is 3 &lt; 4 &amp; 5 &gt; 2.\n\nNOTE check\nthis\n\n"
    "00:04.000 --> 00:05.000\nTwo <00:04.500>lines\n1984\n\nlast one\n00:06.000 --> 00:07.000\n- Yes.\n- Yes.\n\n"
    "NOTE end\n"
)


@pytest.mark.parametrize(
    "text",
    [SRT, SRT.replace("\n", "\r\n"), SRT.replace("\n\n", "\n"), SRT.replace("\n", "\n\n"), SRT.replace(",", "."), VTT],
    ids=["srt", "crlf", "no empty lines", "doubled line ends", "full stops", "vtt"],
)
def test_subtitles_give_their_words_whatever_the_file_is_called(text):
    assert read("a.srt", text) == read("a.VTT", text.encode("utf-16")) == read("a.txt", text) == [CUES]


def test_rolling_captions_give_each_line_once():
    cues = [" \none<00:00:00.5><c> two</c>", "one two\n ", "one two\nthree", "three\n ", "three\nfour"]
    text = "".join(f"\n00:00:0{n}.000 --> 00:00:0{n + 1}.000\n{cue}\n" for n, cue in enumerate(cues))
    assert read("a.vtt", "WEBVTT\n" + text) == ["one two\nthree\nfour"]


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (
            "<h1>Sp<b>orts</b>\n  day</h1><p>One<p>Two &amp; &#233;&eacute<br><br>three",
            "Sports day\nOne\nTwo & éé\n\nthree",
        ),
        ("<script>if (a < b) f('</p>')</script><style>p {}</style><!-- <p>no</p> -->Yes", "Yes"),
        ('<nav><nav>Home</nav>About</nav><div hidden><div>a</div>b</div><svg/>Yes<img alt="no">', "Yes"),
        ("<table><tr><th>a<th>b<tr><td>c</td><td>d</td></table><ul><li>e<li>f</ul>", "a b\nc d\ne\nf"),
        ("<pre>\nif a:\n    <b>b</b></pre><p>c  d", "if a:\n    b\nc d"),
        ("<ruby>猫<rp>(<rt>ねこ<rp>)</ruby>だ hy&shy;phen", "猫だ hyphen"),
        (f'<img src="data:{"A" * 200_000}">Yes', "Yes"),
        ("Yes" + "<a b='" * 50_000, "Yes"),
        ("Yes" + "<a " * 500_000, "Yes"),
    ],
    ids=["blocks", "scripts", "menus", "tables", "pre", "ruby", "a long tag", "an endless quote", "an endless tag"],
)
def test_a_web_page_gives_what_a_browser_shows(body, text):
    assert read("a.htm", body) == read("a.txt", as_page(body)) == read("a.epub", as_epub(body)) == [text]


def test_a_web_page_in_the_encoding_that_it_declares():
    assert read("a.html", '<meta charset="windows-1251"><p>да'.encode("cp1251")) == ["да"]


def test_an_e_book_in_the_order_of_its_spine():
    assert read("a.zip", as_epub("<p>One</p>", "<p>Two</p>", "<img/>", "Three")) == ["One\n\nTwo\n\nThree"]
    lock = '<encryption><CipherReference URI="{}"/></encryption>'
    assert read("a.epub", as_epub("One", **{"META-INF/encryption.xml": lock.format("font.otf")})) == ["One"]
    with pytest.raises(ChalkError, match=r"a\.epub is locked against copying"):
        read("a.epub", as_epub("One", **{"META-INF/encryption.xml": lock.format("book/text/part%209.xhtml")}))


def test_an_opendocument_text():
    body = (
        "<text:tracked-changes><text:p>Gone</text:p></text:tracked-changes><text:h>A <text:span>b</text:span>c</text:h>"
        '<text:p>d<text:s text:c="3"/>e<text:tab/>f<text:note><text:p>Aside</text:p></text:note>\n  g'
        "<office:annotation><text:p>Mark 7/10</text:p></office:annotation>.</text:p><text:p/><text:p>h</text:p>"
    )
    dataset = report("a.odt", as_odt(body))
    assert dataset.documents == ["A bc\nd   e\tf g.\n\nh"]
    assert list(dataset.examples.values()) == [["Gone"], ["Aside"], ["Mark 7/10"]]


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (rb"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0\fcharset204 Arial;}}\f0\uc0 \'e4\par\'e0 \u-10180\u-8399}", "д\nа 🌱"),
        (
            b"{\\rtf1\\ansi\\ansicpg1252\\cocoartf2761\n{\\*\\expandedcolortbl;;}\n\\f0 One\\\ntwo \\{3\\}}",
            "One\ntwo {3}",
        ),
        (rb"{\rtf1\mac caf\'8e}", "café"),
        (b"{\\rtf1\\ansi\\ansicpg1250 \xb3za}", "łza"),
        (rb'{\rtf1 a {\field{\*\fldinst{HYPERLINK "http://b.example"}}{\fldrslt {\ul c}}} d}', "a c d"),
        (rb"{\rtf1 a{\pict\pngblip " + b"0f" * 5000 + b"\n0f}b}", "ab"),
        (b"{\\rtf1 a{\\pict\\bin4 }\xff{\\}b\\\\bin1 c}", "ab\\bin1 c"),
    ],
    ids=["cyrillic and emoji", "TextEdit", "mac", "raw bytes", "link", "picture", "binary"],
)
def test_rich_text(content, text, monkeypatch):
    assert read("a.rtf", content) == read("a.doc", content) == [text]
    monkeypatch.setattr(rtf, "PART", 1)
    assert read("a.rtf", content) == [text]


BODIES = [f"{word} comes first\nand {word.lower()} comes last" for word in ("Ash", "Elm", "Fir", "Oak", "Yew", "Box")]


@pytest.mark.parametrize(
    "page",
    [
        lambda n, body: f"Trees of 1990\n{body}\n{n + 40}",
        lambda n, body: f"{n} Trees\n{body}" if n % 2 else f"A. Writer {n}\n{body}",
        lambda n, body: f"{body}\nClass 7B\nPage {n} of 6",
        lambda n, body: f"Trees\n{body}\n- {n} -" if n > 1 else body,
        lambda n, body: f"{body}\n{['i', 'ii', 'iii', 'iv', 'v', 'vi'][n - 1]}",
    ],
    ids=["head and number", "left and right", "two at the foot", "not on the first", "roman"],
)
def test_a_pdf_loses_its_running_heads_and_page_numbers(page):
    pages = [page(n, body) for n, body in enumerate(BODIES, 1)]
    assert read("a.pdf", as_pdf(*pages)) == ["\n".join(BODIES)]
    assert read("a.pdf", as_pdf(*pages), plain=True) == ["\n".join(pages)]


def test_a_pdf_keeps_headings_and_numbers_that_are_text():
    pages = [f"Chapter {n}\n{body}\n{n * n * 70}" for n, body in enumerate(BODIES, 1)]
    assert read("a.pdf", as_pdf(*pages)) == ["\n".join(pages)]


def test_a_pdf_s_split_words_are_joined():
    pages = "a tem-\nperature, an ice-cold, ice-\ncold Anglo-\nSaxon in 1914-\n1918 -\nso Grö-\n1", "ße ends\n2"
    assert read("a.pdf", as_pdf(*pages)) == [
        "a temperature,\nan ice-cold, ice-cold\nAnglo-Saxon\nin 1914-\n1918 -\nso Größe\nends"
    ]


BOOK = (
    "The Project Gutenberg eBook of Owls\n\n"
    "*** START OF {0} PROJECT GUTENBERG EBOOK OWLS,\nVOLUME 1 ***\n\nOwls hunt.\n\n"
    "{1}*** END OF {0} PROJECT GUTENBERG EBOOK OWLS ***\nThe licence.\n"
)


def test_a_gutenberg_licence_is_cut_only_when_that_is_chosen():
    new, old = BOOK.format("THE", ""), BOOK.format("THIS", "End of Project Gutenberg's Owls\n\n")
    dataset = report("a.txt", new)
    assert (dataset.documents, dataset.sources[0].cut_licence) == ([new], False)
    assert report("a.txt", "Project Gutenberg is a library.").sources[0].cut_licence is None
    for name, content in ("a.txt", new), ("a.txt", old), ("a.epub", as_epub(new.replace("\n", "<p>"))):
        assert read(name, content, cut_licence=True) == ["Owls hunt.\n"]
    assert read("a.txt", new + old, cut_licence=True) == ["Owls hunt.\n\nOwls hunt.\n"]


@pytest.mark.parametrize(
    ("name", "text"), [("a.srt", SRT), ("a.html", "<p>a"), ("a.json", "{"), ("a.rtf", r"{\rtf1 a}")]
)
def test_any_text_can_be_read_as_it_stands(name, text):
    assert read(name, text, plain=True) == [text]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.odt", as_odt("<text:p>a"), "damaged"),
        ("a.odt", as_odt("<text:p>&a;</text:p>", '<!DOCTYPE a [<!ENTITY a "b">]>'), "damaged"),
        ("a.odt", as_odt("<text:p>" + '<text:s text:c="999999999"/>' * 101_000 + "</text:p>"), "unpacks to"),
        ("a.ods", as_odt("", kind="spreadsheet"), "not a text document"),
        ("a.epub", as_epub("One")[:-30], "damaged"),
        ("a.epub", "One", "not really"),
        ("a.rtf", r"{\rtf1{\fonttbl" + r"\f1\fcharset1" * 9999, "damaged"),
        ("a.rtf", r"{\rtf1" + "{" * 9999, "damaged"),
        ("a.vtt", "WEBVTT\n", "no text to use"),
        ("a.html", "<script>draw()</script>", "no text to use.*scripts"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_bad_documents_name_the_file_and_the_cause(name, content, message):
    with pytest.raises(ChalkError, match=f"{name}.*{message}"):
        read(name, content)
