"""A class's results as CSV, and its models as a zip."""

import csv
import io
import time
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from pathvalidate import sanitize_filename

from chalklm.server.messages import File, Seat
from chalklm.server.settings import MB
from chalklm.server.store.contents import Bucket, Folder

PUPIL_COLUMNS = ["nickname", "backend", "step", "loss", "validation_loss"]
MODEL_COLUMNS = [
    "model",
    "handed_in",
    "parameters",
    "model_step",
    "edited_code",
    "published",
    "bits_per_byte",
    "scored_on",
]


def results_csv(seats: list[Seat], hand_ins: list[File]) -> bytes:
    """A row for each hand-in, and one for each pupil who has none."""
    models: dict[str | None, list[list[object]]] = {}
    for file in hand_ins:
        score = [file.score.bits_per_byte, file.score.text] if file.score else ["", ""]
        when = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(file.created))
        cells = [file.name, when, file.parameters, file.step, file.edited, file.published, *score]
        models.setdefault(file.pupil_id, []).append(cells)
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)  # also for spreadsheets that split at semicolons
    writer.writerow(PUPIL_COLUMNS + MODEL_COLUMNS)
    for seat in seats:
        pupil = [seat.nickname, *(getattr(seat.report, column, "") for column in PUPIL_COLUMNS[1:])]
        for model in models.get(seat.pupil_id, [[""] * len(MODEL_COLUMNS)]):
            writer.writerow(map(_never_a_formula, pupil + model))
    return text.getvalue().encode("utf-8-sig")  # Excel takes a file without the mark for a legacy code page


def models_zip(hand_ins: Iterable[File], contents: Folder | Bucket) -> Iterator[bytes]:
    """Written as it is sent."""
    outlet = _Outlet()
    with zipfile.ZipFile(outlet, "w") as archive:
        for number, file in enumerate(hand_ins, 1):
            words = f"{number:03} {file.nickname} - {PurePosixPath(file.name).stem}"
            name = sanitize_filename(words, "_", platform="universal", max_len=150).replace("..", "_")
            entry = zipfile.ZipInfo(f"{name}.zip", time.gmtime(file.created)[:6])
            entry.file_size, entry.external_attr = file.bytes, 0o644 << 16
            with contents.open(file.sha256) as source, archive.open(entry, "w") as member:
                while piece := source.read(MB):
                    member.write(piece)
                    yield outlet.take()
    yield outlet.take()


class _Outlet(io.RawIOBase):
    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, piece: bytes) -> int:  # type: ignore[override]
        self._pieces.append(piece)
        return len(piece)

    def take(self) -> bytes:
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)


def _never_a_formula(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@＝＋－＠")) else cell
