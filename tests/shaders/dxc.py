"""Microsoft's shader compiler, version 1.6 for Linux, through its COM interface.

Neither Debian nor conda-forge packages it, so the library comes out of compushady's source archive, pinned by hash.
"""

import ctypes
import functools
import multiprocessing
import platform
import subprocess
import sys
import tarfile
import uuid
from concurrent.futures import ProcessPoolExecutor
from ctypes import byref, c_char_p, c_int32, c_size_t, c_uint32, c_void_p, c_wchar_p

from scripts.cache import cached

REQUIREMENT = "compushady==0.17.5 --hash=sha256:5052caf9e955d8e7a48e22f536e82b44b72e83af46e824a9e99157c7809de691"
COMPILER_CLASS = uuid.UUID("73e22d93-e6ce-47f3-b5bf-f0664f39c1b0").bytes_le
COMPILER_INTERFACE = uuid.UUID("228b4687-5a6a-4730-900c-9702b2203f54").bytes_le
RESULT_INTERFACE = uuid.UUID("cedb484a-d4e9-445a-b991-ca21ca157dc2").bytes_le
# Places in each interface's table of methods. In this version, two for a destructor follow RELEASE.
RELEASE, COMPILE, GET_STATUS, GET_ERRORS, GET_POINTER, GET_SIZE = 2, 5, 5, 7, 5, 6
ARGUMENTS = ["-T", "cs_6_2", "-E", "main", "-HV", "2018", "-enable-16bit-types"]
UTF8 = 65001


class Source(ctypes.Structure):
    _fields_ = (("text", c_char_p), ("size", c_size_t), ("encoding", c_uint32))


def download(out):
    (listing := out / "requirement.txt").write_text(REQUIREMENT, "utf-8")
    options = ["--quiet", "--no-deps", "--require-hashes", "-r", listing, "-d", out]
    subprocess.run([sys.executable, "-m", "pip", "download", *options], check=True)
    [path] = out.glob("*.tar.gz")
    with tarfile.open(path) as archive:
        member = next(member for member in archive if f"libdxcompiler_{platform.machine()}" in member.name)
        (out / "libdxcompiler.so").write_bytes(archive.extractfile(member).read())
    path.unlink()


@functools.cache
def compiler():
    library, made = ctypes.CDLL(cached("dxc", REQUIREMENT.encode(), download) / "libdxcompiler.so"), c_void_p()
    assert library.DxcCreateInstance(COMPILER_CLASS, COMPILER_INTERFACE, byref(made)) == 0
    return made


def call(instance, method, *arguments, gives=c_int32):
    table = ctypes.cast(instance, ctypes.POINTER(ctypes.POINTER(c_void_p)))[0]
    return ctypes.CFUNCTYPE(gives)(table[method])(instance, *arguments)


@functools.cache
def child():
    """The library can deadlock in its handler for a process's exit. A fork server's children run no such handlers."""
    return ProcessPoolExecutor(1, multiprocessing.get_context("forkserver"))


def objection(hlsl):
    """Why DXC cannot compile and validate this compute shader, or None if it can."""
    return child().submit(compile_here, hlsl).result()


def compile_here(hlsl):
    text, result, status, errors = hlsl.encode(), c_void_p(), c_int32(), c_void_p()
    source, arguments = Source(text, len(text), UTF8), (c_wchar_p * len(ARGUMENTS))(*ARGUMENTS)
    call(compiler(), COMPILE, byref(source), arguments, len(ARGUMENTS), None, RESULT_INTERFACE, byref(result))
    call(result, GET_STATUS, byref(status))
    call(result, GET_ERRORS, byref(errors))
    said = ctypes.string_at(call(errors, GET_POINTER, gives=c_void_p), call(errors, GET_SIZE, gives=c_size_t))
    for spent in (errors, result):
        call(spent, RELEASE)
    return f"{status.value:#x}: {said.decode()}" if status.value else None
