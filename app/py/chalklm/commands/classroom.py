"""A class with no server: its files, its QR code and its results. What these import is fetched on first use."""

from dataclasses import dataclass
from typing import IO, Any

from chalklm.commands.registry import command
from chalklm.commands.session import Session


@dataclass(frozen=True)
class LessonFile:
    record: dict[str, Any]
    files: dict[str, bytes]


@dataclass(frozen=True)
class HandInFile:
    record: dict[str, Any] | None
    model: bytes | None
    facts: dict[str, Any] | None


@command
async def pack_lesson(session: Session, record: dict[str, Any], files: dict[str, bytes]) -> bytes:
    from chalklm.classroom import parcels

    return parcels.pack(parcels.LESSON, record, files)


@command
async def read_lesson(session: Session, name: str, file: IO[bytes]) -> LessonFile:
    from chalklm.classroom import parcels

    return LessonFile(*parcels.read_lesson(file, name))


@command
async def pack_hand_in(session: Session, record: dict[str, Any], model: bytes | None) -> bytes:
    from chalklm.classroom import parcels

    return parcels.pack(parcels.HAND_IN, record, {parcels.MODEL: model} if model else {})


@command
async def read_hand_in(session: Session, name: str, file: IO[bytes]) -> HandInFile:
    from chalklm.classroom import parcels

    return HandInFile(*parcels.read_hand_in(file, name))


@command
async def results(session: Session, seats: list[dict[str, Any]], hand_ins: list[dict[str, Any]]) -> bytes:
    from chalklm.classroom.results import results_csv

    return results_csv(seats, hand_ins)


@command
async def qr_code(session: Session, link: str) -> str:
    """An SVG picture, as a data: URL."""
    import segno

    return segno.make_qr(link).svg_data_uri(light="#fff", omitsize=True)
