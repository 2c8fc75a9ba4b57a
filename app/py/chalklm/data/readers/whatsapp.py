"""WhatsApp's exported text, from Android and iPhone."""

import re
from collections.abc import Iterator
from itertools import islice

from chalklm.data.dataset import Dataset, OtherFormat, ReadOptions, Source
from chalklm.data.readers.chats import NOTICES, PLACEHOLDERS, Chats
from chalklm.data.stamps import DATE, STAMP
from chalklm.jobs import Job, Step

APP = "\u200e"  # an iPhone puts this mark before whatever the app wrote itself, in any language
STAMPED = re.compile(f"^{STAMP}", re.MULTILINE)
DAY = re.compile(DATE)
SPOKEN = re.compile(r"([^:\n]{1,60}):(?:[ \n]|\Z)")
QUOTES = re.compile('["“”„«»]')
LOG_LEVELS = {"TRACE", "DEBUG", "INFO", "WARN", "WARNING", "ERROR", "CRITICAL", "FATAL"}
DIRECTIONS = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069]")
# Android marks its own words with <…> or not at all, so those for a deleted message are listed by language.
DELETED = (
    "This message was deleted|You deleted this message|Waiting for this message.*|Missed (?:voice|video) call|null"
    "|Ce message a été supprimé|Vous avez supprimé ce message|Diese Nachricht wurde gelöscht"
    "|Du hast diese Nachricht gelöscht|Se eliminó este mensaje|Este mensaje fue eliminado|Eliminaste este mensaje"
    "|Mensagem apagada|Esta mensagem foi apagada|Você apagou esta mensagem|Questo messaggio è stato eliminato"
    "|Hai eliminato questo messaggio|Dit bericht is verwijderd|Je hebt dit bericht verwijderd|Tämä viesti poistettiin"
    "|Tämä viesti on poistettu|Poistit tämän viestin|Det här meddelandet togs bort|Du raderade det här meddelandet"
    "|Ta wiadomość została usunięta|Bu mesaj silindi|Pesan ini telah dihapus|Данное сообщение удалено"
    "|Вы удалили данное сообщение"
)
FILE = r"[^\n]{1,200}\.(?i:jpe?g|png|webp|gif|mp[34]|opus|m4a|aac|pdf|vcf|docx?|xlsx?|pptx?|zip|txt)"
PLACEHOLDER = re.compile(
    rf"(?:(?:{DELETED})\.?\Z|[^\s:]{{1,20}}: https://maps\.google\.com/\S*+\Z"
    rf"|(?:<[^\W\d][^<>\n]{{2,200}}>|{FILE} \([^\d()\n]{{2,30}}\)|POLL:)$)",
    re.MULTILINE,
)
EDITED = re.compile(
    r"<(?=[^<>\n]{0,60}(?i:edit|modifi|bearbeitet|muokat|bewerkt|redig|edytow|düzenle|измен))[^<>\n]{8,60}>\Z"
)


def read(text: str, source: Source, options: ReadOptions, dataset: Dataset) -> Job[None]:
    speakers = [_speaker(line) for stamp, line, _ in islice(_entries(text), 200) if stamp]
    named = [speaker for speaker in speakers if speaker]
    if not named or sum(name.strip("[] ") in LOG_LEVELS for name in named) > len(named) / 2:
        raise OtherFormat
    if len(named) < len(speakers) / 4 and "whatsapp" not in (source.name + text[:1000]).lower():
        raise OtherFormat  # a diary, with a colon here and there
    chats = Chats(source, options, dataset)
    for stamp, line, done in _entries(text):
        if stamp and (speaker := _speaker(line)):
            said, placeholder = _parted(line[len(speaker) + 1 :].strip(), attached=stamp.startswith(APP))
            if placeholder:
                notice = placeholder.startswith(APP) and not stamp.startswith(APP) and not said
                chats.leave_out(NOTICES if notice else PLACEHOLDERS, placeholder)
            if said or not placeholder:
                day = DAY.search(stamp)
                name = DIRECTIONS.sub("", speaker).removeprefix("~")
                chats.say(name, said, day[0] if day else "", stamp)
        elif line:
            chats.leave_out(NOTICES, line)
        yield Step("reading", done)
    yield from chats.ending_chat()
    chats.end()


def _entries(text: str) -> Iterator[tuple[str, str, float]]:
    """Each stamp, all up to the next, and how far that is. A stamp in the other phone's style was pasted by someone."""
    stamp, start, bracketed = "", 0, None
    for found in STAMPED.finditer(text):
        bracketed = "[" in found[0] if bracketed is None else bracketed
        if ("[" in found[0]) == bracketed:
            if before := text[start : found.start()].strip():
                yield stamp, before, start / len(text)
            stamp, start = found[0], found.end()
    yield stamp, text[start:].strip(), 1.0


def _speaker(line: str) -> str:
    """None is named in a notice, though a colon may stand in what it quotes."""
    spoken = SPOKEN.match(line)
    return spoken[1] if spoken and len(QUOTES.findall(spoken[1])) % 2 == 0 else ""


def _parted(body: str, *, attached: bool) -> tuple[str, str]:
    """What the person wrote, and what the app put with it."""
    added = ""
    if found := PLACEHOLDER.match(body.lstrip(APP)):
        body, added = body.lstrip(APP)[found.end() :], body[: len(body) - len(body.lstrip(APP))] + found[0]
    elif body.startswith(APP):
        return "", body
    elif attached and APP in body:  # a caption or a file's name, then "image omitted"
        caption = body[: body.index(APP)].rstrip(" •")
        body, added = ("", body) if re.fullmatch(FILE, caption) else (caption, body[body.index(APP) :])
    if edited := EDITED.search(body, max(len(body) - 70, 0)):
        body, added = body[: edited.start()], added + edited[0]
    return DIRECTIONS.sub("", body).strip(), added
