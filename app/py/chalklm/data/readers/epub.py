"""E-books: a zip of web pages, read in the order of its spine."""

import io
import posixpath
import zipfile
from urllib.parse import unquote

from chalklm.data.damage import parsing
from chalklm.data.dataset import Dataset, NothingToRead, ReadOptions, Source
from chalklm.data.decoding import decoding
from chalklm.data.plain import adding_text
from chalklm.data.readers.html_pages import stripping
from chalklm.data.readers.xml_events import elements
from chalklm.jobs import Job, part_of

LOCKS = "META-INF/encryption.xml"


def read(content: bytes, source: Source, options: ReadOptions, dataset: Dataset) -> Job[None]:
    chapters = []
    with parsing(source, "e-book"):
        archive = zipfile.ZipFile(io.BytesIO(content))
        members, paths = set(archive.namelist()), _spine(archive, source, dataset)
        locked = elements(archive, LOCKS, "CipherReference") if LOCKS in members else []
        if {unquote(lock.attributes["URI"]) for lock in locked}.intersection(paths):  # fonts are often locked alone
            raise NothingToRead(source.name, "is locked against copying (DRM)", "Choose a book that is not.")
        for index, path in enumerate(paths):
            if path not in members:
                dataset.leave_out(source, "chapters that are missing from the file", example=path)
                continue
            text = yield from part_of(decoding(archive.read(path), source, options, dataset), index, len(paths))
            chapters.append((yield from part_of(stripping(text, source, dataset), index, len(paths))))
    yield from adding_text("\n\n".join(filter(None, chapters)), source, options, dataset)


def _spine(archive: zipfile.ZipFile, source: Source, dataset: Dataset) -> list[str]:
    package = elements(archive, "META-INF/container.xml", "rootfile")[0].attributes["full-path"]
    found = elements(archive, package, "item", "itemref")
    items = {each.attributes.get("id"): each.attributes for each in found if each.value == "item"}
    paths: dict[str, None] = {}
    for item in (items[each.attributes["idref"]] for each in found if each.value == "itemref"):
        path = posixpath.normpath(posixpath.join(posixpath.dirname(package), unquote(item["href"].partition("#")[0])))
        if "nav" in item.get("properties", "").split():
            dataset.leave_out(source, "the table of contents", example=path)
        elif item.get("media-type", "").startswith("image/"):
            dataset.leave_out(source, "pictures", example=path)
        else:
            paths[path] = None
    return list(paths)
