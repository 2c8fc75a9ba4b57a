"""One short chat, as each app exports it."""

import json

import pytest

from chalklm.errors import ChalkError
from tests.data.samples import PNG, as_csv, as_jsonl, as_page, as_zip, read, report

SAID = [("Zoë", "Où es-tu? Note: it’s 12:30"), ("Bo", "Here 🌱\nby the door"), ("Bo", "[top left]"), ("Zoë", "Ça va")]
TEXT = "\n".join(f"{name}: {words}" for name, words in SAID)
TURNS = (("user", SAID[0][1]), ("assistant", "Here 🌱\nby the door\n[top left]"), ("user", "Ça va"))
STAMPS = [
    *("14/03/2024, 15:02 - ", "3/14/24, 3:02\u202fPM - ", "14.03.24, 15:02 - ", "14.3.2024 klo 15.02 - "),
    *("2024-03-14 15:02 - ", "14-03-2024 15:02 - ", "14/3/24, 3:02 p.\xa0m. - ", "14/03/2024 à 15:02 - "),
    *("2024-03-14, 15 h 02 - ", "14.03.2024 г., 15:02 ч. - ", "2024/3/14 下午3:02 - ", "2024. 3. 14. 오후 3:02 - "),
    *(
        "١٤\u200f/٣\u200f/٢٠٢٤، ٣:٠٢ م - ",
        "14 Mar 2024, 15:02 - ",
        "14.03.24, 3:02 nachm. - ",
        "2024年3月14日 15:02 - ",
    ),
    *("[3/14/24, 3:02:09\u202fPM] ", "[14.03.24, 15:02:09] ", "[14.3.2024, 15.02.09] ", "[2024/03/14 15:02:09] "),
    *("[15:02, 14/03/2024] ", "[14/3/24, 3:02:09 p.m.] "),
]


def whatsapp(stamp=STAMPS[0], *others):
    lines = [f"{name}: {words}" for name, words in SAID]
    return "".join(f"{stamp}{line}\n" for line in (lines[0], *others, *lines[1:]))


def mangled(text):
    return text.encode().decode("latin-1")


def lines(text):
    return text.replace("\n", "<br>")


TELEGRAM = [
    {"type": "service", "date": "2024-05-06T16:01:23", "actor": "Bo", "action": "pin_message", "text": ""},
    *(
        {
            "type": "message",
            "date": "2024-05-06T16:02:00",
            "from": name,
            "text": [{"type": "bold", "text": w[0]}, w[1:]],
        }
        for name, w in SAID
    ),
    {"type": "message", "date": "2024-05-06T16:03:00", "from": "Bo", "photo": "(File not included.)", "text": ""},
]
META = [
    {"sender_name": mangled(name), "timestamp_ms": 1712000000000 + n // 2, "content": mangled(words)}
    for n, (name, words) in enumerate([*SAID, ("Bo", "Liked a message"), ("Bo", "Bo sent an attachment.")])
] + [{"sender_name": "Bo", "timestamp_ms": 1712000009000, "content": "Bo t’a appelé", "call_duration": 3}]
DISCORD = [
    {
        "type": kind,
        "timestamp": f"2024-03-14T15:0{n}:00+01:00",
        "content": words,
        "author": {"name": "x", "nickname": name},
    }
    for n, (kind, name, words) in enumerate([("GuildMemberJoin", "Bo", "Liittyi."), *(("Default", *s) for s in SAID)])
]
RULE = "=" * 62
EXPORTS = {
    "whatsapp.txt": whatsapp(),
    "whatsapp.zip": as_zip({"_chat.txt": whatsapp(STAMPS[-3]), "1.jpg": PNG, "Al.vcf": "BEGIN:VCARD\nTEL:555"}),
    "telegram.json": json.dumps({"name": "Club", "messages": TELEGRAM}),
    "telegram account.json": json.dumps(
        {"about": "Yours", "chats": {"list": [{"messages": []}, {"messages": TELEGRAM}]}}
    ),
    "telegram.html": as_page(
        '<div class="text bold">Club</div><div class="message service"><div class="body details">6 May</div></div>'
        + "".join(
            '<div class="message default clearfix"><div class="pull_right date details">16:02</div>'
            + f'<div class="from_name">\n{name}\n</div>' * (n != 2)
            + '<div class="forwarded body"><div class="from_name">Al <span class="date details">1.5.</span></div>'
            * (n == 1)
            + f'<div class="text">\n<strong>{words[0]}</strong>{lines(words[1:])}\n</div></div>'
            for n, (name, words) in enumerate(SAID)
        )
    ),
    "message_1.json": json.dumps({"participants": [{"name": "Bo"}], "messages": META[::-1]}),
    "instagram.zip": as_zip(
        {"inbox/bo/message_1.json": json.dumps({"messages": META[::-1]}), "logins.json": '[{"a": "bb", "c": "dd"}]'}
    ),
    "encrypted.json": json.dumps(
        {
            "participants": ["Bo"],
            "messages": [{"senderName": name, "text": words, "timestamp": n} for n, (name, words) in enumerate(SAID)],
        }
    ),
    "message_1.html": as_page(
        "".join(
            f'<div class="pam _a6-g"><h2 class="_3-95 _a6-h">{name}</h2><div class="_3-95 _a6-p"><div><div></div><div>'
            f'{words}</div><ul class="_a6-q"><li>❤Al</li></ul></div></div><div class="_a6-o">Mar 14, 2024</div></div>'
            for name, words in [*SAID, ("Bo", "Liked a message")][::-1]
        )
    ),
    "discord.json": json.dumps({"guild": {"name": "Club"}, "messages": DISCORD}),
    "discord api.json": json.dumps([m | {"type": 0, "attachments": []} for m in DISCORD[:0:-1]]),
    "discord.csv": as_csv(
        [["AuthorID", "Author", "Date", "Content", "Attachments", "Reactions"]]
        + [[1, name, "2024-03-14T15:02", words, "", ""] for name, words in [("Bo", "Pinned a message."), *SAID]]
    ),
    "discord.txt": f"{RULE}\nGuild: Club\nChannel: general\n{RULE}\n\n"
    + "".join(f"[3/14/2024 3:02 PM] {name}\n{words}\n\n{{Reactions}}\n👍\n\n" for name, words in SAID)
    + f"{RULE}\nExported 4 message(s)\n{RULE}\n",
    "discord.html": as_page(
        "".join(
            f"<span class=chatlog__author>{name}</span><span class=chatlog__timestamp>3/1/2024</span>"
            * (n != 2)
            + f'<div class="chatlog__content"><span>{words.replace("🌱", "<img class=chatlog__emoji alt=🌱>")}</span>'
            "<span class=chatlog__edited-timestamp>(edited)</span></div>"
            for n, (name, words) in enumerate(SAID)
        )
    ),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_each_export_gives_its_words_in_order(name):
    dataset = report(name, EXPORTS[name])
    assert (dataset.documents, dataset.private) == ([TEXT], True)
    assert dataset.sources[0].speakers == ["Zoë", "Bo"]
    assert read(name, EXPORTS[name], assistant=" bo") == [TURNS]


@pytest.mark.parametrize("stamp", STAMPS, ids=ascii)
def test_whatsapp_in_any_date_style(stamp):
    assert read("a.txt", whatsapp(stamp)) == read("a.txt", "Our chat\n\n" + whatsapp(stamp)) == [TEXT]


def test_what_whatsapp_wrote_itself_is_left_out_and_shown():
    android = ["Bo a ajouté Al", 'Bo created group "Art: 7B"', "Bo: <Médias omis>", "Bo: <媒体已省略>", "Bo: null"]
    android += ["Bo: Diese Nachricht wurde gelöscht.", "Bo: IMG-20240314-WA0001.jpg (Datei angehängt)", "Bo:"]
    dataset = report("a.txt", whatsapp(STAMPS[0], *android))
    assert dataset.documents == [TEXT]
    assert dataset.examples["a.txt", "notices from the app"] == android[:2]
    stamp = STAMPS[-3]
    iphone = [
        "Club: \u200eBo loi ryhmän",
        "Bo: \u200ekuva jätetty pois",
        "Bo: a.pdf • \u200e2 pages \u200edocument omitted",
    ]
    assert read("a.txt", "".join(f"\u200e{stamp}{line}\n" for line in iphone) + whatsapp(stamp)) == [TEXT]


@pytest.mark.parametrize(
    ("line", "kept"),
    [
        ("Al: Hi <This message was edited>", "Al: Hi"),
        ("Al: <3 you> all", "Al: <3 you> all"),
        ("Al: This message was deleted by my cat", "Al: This message was deleted by my cat"),
        ("Al: IMG-1.jpg (file attached)\nMy cat", "Al: My cat"),
        ('Al "the cat": see\n[1/2/24, 1:00:00] Bo: this', 'Al "the cat": see\n[1/2/24, 1:00:00] Bo: this'),
        ("\u202a+44 7700 900000\u202c: hi @\u2068Bo\u2069", "+44 7700 900000: hi @Bo"),
    ],
)
def test_what_people_typed_is_kept(line, kept):
    assert read("a.txt", STAMPS[0] + line) == [kept]


@pytest.mark.parametrize(
    "text",
    [
        "[2024-03-14 15:02:09] INFO: started\n[2024-03-14 15:02:10] ERROR: stopped",
        "14/03/2024, 15:02 - went to the shop\n15/03/2024, 09:00 - stayed in",
    ],
)
def test_a_log_or_a_diary_is_no_chat(text):
    dataset = report("a.txt", text)
    assert (dataset.documents, dataset.private, dataset.sources[0].format) == ([text], False, "text")


def test_records_with_a_chat_s_keys_are_no_chat():
    records = [{"type": "message", "date": "b", "body": text} for text in ("one", "two")]
    assert read("a.json", json.dumps(records)) == read("a.jsonl", as_jsonl(records)) == ["one", "two"]
    assert read("a.zip", as_zip({"a.csv": "id,timestamp,text\n1,2,one", "b.json": '["two"]'})) == ["one", "two"]


def test_conversations_end_with_the_day_once_answered():
    days = [
        (1, "Al: a"),
        (2, "Bo: b"),
        (2, "Cy: c"),
        (2, "Bo: d"),
        (3, "Al: e"),
        (3, "Cy: f"),
        (3, "Bo: g"),
        (4, "Al: h"),
    ]
    chat = "".join(f"{day}/3/24, 9:00 - {line}\n" for day, line in days)
    found = read("a.txt", chat, assistant="Bo")
    assert [[turn.content for turn in each] for each in found] == [list("abcd"), ["e\nf", "g", "h"]]
    assert list(map(len, read("a.txt", f"{STAMPS[0]}Al: a\n{STAMPS[0]}Bo: b\n" * 25, assistant="Bo"))) == [20, 20, 10]
    with pytest.raises(ChalkError, match=r"a\.txt has no message from 'Di'.*'Al', 'Bo', 'Cy'"):
        read("a.txt", chat, assistant="Di")


def test_a_chat_can_be_read_as_it_stands_and_is_still_private():
    dataset = report("a.txt", whatsapp(), plain=True)
    assert (dataset.documents, dataset.private, dataset.sources[0].plain) == ([whatsapp()], True, True)


def test_discord_s_own_package_has_one_speaker_and_runs_backwards():
    rows = [[2, "2024-03-14 15:03:00", "two <:cat:123> <@456>", ""], [1, "2024-03-14 15:02:00", "one", "https://a.b/c"]]
    names = ["ID", "Timestamp", "Contents", "Attachments"]
    as_json = json.dumps([dict(zip(names, row, strict=True)) for row in rows])
    assert read("messages.json", as_json) == read("messages.csv", as_csv([names, *rows], ";")) == ["one\ntwo :cat: @…"]


def test_chatgpt_gives_the_branch_that_was_last_seen():
    def node(parent, role, *parts, kind="text", **more):
        return {
            "parent": parent,
            "message": {"author": {"role": role}, "content": {"content_type": kind, "parts": parts}} | more,
        }

    mapping = {
        "f": node("e", "assistant", "Rain. \ue200cite\ue202turn0search1\ue201"),
        "root": {"parent": None, "message": None},
        "a": node("root", "system", ""),
        "b": node("a", "user", {"asset_pointer": "file-1"}, "Weather?", kind="multimodal_text"),
        "c": node("b", "assistant", "search()", recipient="web"),
        "d": node("c", "tool", "Results"),
        "e": node("d", "assistant", "Hmm", kind="thoughts"),
        "first try": node("b", "assistant", "Sun."),
    }
    export = json.dumps([{"title": "Sky", "mapping": mapping, "current_node": "f"}] * 2)
    beside = {"user.json": '{"email": "a@b.example"}', "chat.html": as_page("<script>1</script>Chats")}
    dataset = report("a.zip", as_zip({"conversations.json": export} | beside))
    assert dataset.documents == [(("user", "Weather?"), ("assistant", "Rain."))] * 2
    assert dataset.examples["a.zip/conversations.json", "messages that were edited or tried again"] == ["Sun."]
    assert dataset.examples["a.zip", "other data beside a chat export"] == ["chat.html", "user.json"]
