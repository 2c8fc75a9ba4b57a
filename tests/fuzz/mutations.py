"""Damage that knows a format's structure. Each function takes a `random.Random` first."""

import copy
import io
import json
import math
import re
import zipfile

import numpy as np

NUMBERS = [
    0,
    1,
    -1,
    2,
    3,
    9,
    10,
    255,
    256,
    266,
    4096,
    2**15,
    2**16,
    2**20,
    2**31 - 1,
    2**31,
    2**32,
    2**53,
    2**63,
    2**64,
]
NUMBERS += [-(2**63), 10**400, 0.5, -0.0, 1.0, 1e-320, 1e-40, 1e38, 1e300, -1e300, math.inf, -math.inf, math.nan]
TEXTS = [
    "",
    " ",
    "a",
    "ab",
    "1",
    "*",
    "[",
    "[!]",
    "\n",
    "a\nb",
    "\0",
    "\ud800",
    "\udc00x",
    "\U0010ffff",
    "é",
    "😀",
    "²",
]
TEXTS += ["../x", "/", "x" * 5000, "*a" * 40 + "b", "<eos>", "<|endoftext|>", "{}", "%s", "__proto__", "\x1b[2J"]
OTHERS = [None, True, False, [], {}, [[]], [None], {"": {}}, [0, 0], ["a", "b"], {"$blob": 0}]
DTYPES = ["F64", "F32", "F16", "BF16", "I64", "I32", "I8", "U8", "BOOL", "F8_E4M3"]
FILLS = [0, 1, -1, 1e-44, 6e4, 1e19, 3e38, 1e300, math.nan]
DEEP = "a deep value"


def any_value(chance):
    return copy.deepcopy(chance.choice(chance.choice([NUMBERS, TEXTS, OTHERS, OTHERS + [DEEP] * 2])))


def mutate_value(chance, value, words=()):
    """Changes one place in a JSON value. `words` are strings that mean something to the reader."""
    if isinstance(value, dict | list) and value and chance.random() < 0.88:
        key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value = copy.copy(value)
        value[key] = mutate_value(chance, value[key], words)
        return value
    if value is None or chance.random() < 0.3:
        return any_value(chance)
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return chance.choice([value + 1, value - 1, value * 2, -value, chance.choice(NUMBERS), chance.choice(NUMBERS)])
    if isinstance(value, str):
        return chance.choice(
            [value * 2, value[:-1], value + chance.choice(TEXTS), *chance.choices(words or TEXTS, k=3)]
        )
    if isinstance(value, list):
        cut = chance.randint(0, len(value))
        longer = [*value[:cut], any_value(chance), *value[cut:]]
        return chance.choice([value[:cut], value[cut:], value * 2, value[::-1], longer, value[:1] * 300])
    value = dict(value)
    taken = value.pop(chance.choice(list(value))) if value and chance.random() < 0.8 else any_value(chance)
    return value if chance.random() < 0.5 else value | {chance.choice([*TEXTS, *words]): taken}


def dump(chance, value):
    depth = chance.choice([200, 900, 100_000])
    return json.dumps(value).replace(f'"{DEEP}"', "[" * depth + "]" * depth).encode()


def mutate_bytes(chance, content):
    at = chance.randint(0, len(content))
    if chance.random() < 0.2:
        return content[:at]
    return content[:at] + chance.randbytes(chance.randint(0, 4)) + content[at + chance.choice([0, 1, 4, 40]) :]


def mutate_safetensors(chance, content, words=()):
    """The header alone, the bytes, or one tensor with all the offsets put right again."""
    length = int.from_bytes(content[:8], "little")
    header, body = json.loads(content[8 : 8 + length]), content[8 + length :]
    way = chance.random()
    if way < 0.1:
        return mutate_bytes(chance, content)
    if way < 0.15:
        return chance.choice([0, 1, length - 1, length + 8, len(content), 2**63]).to_bytes(8, "little") + content[8:]
    if way < 0.45:
        header = mutate_value(chance, header, [*DTYPES, *words])
    else:
        header.pop("__metadata__", None)
        tensors = {name: (e["dtype"], e["shape"], body[slice(*e["data_offsets"])]) for name, e in header.items()}
        name = chance.choice(list(tensors))
        changed = _mutate_tensor(chance, *tensors[name])
        if chance.random() < 0.15:
            del tensors[name]
        if chance.random() < 0.92:
            tensors[name + chance.choice(TEXTS) if chance.random() < 0.15 else name] = changed
        header, body = {}, b""
        for name, (dtype, shape, data) in tensors.items():
            header[name] = {"dtype": dtype, "shape": shape, "data_offsets": [len(body), len(body) + len(data)]}
            body += data
    text = dump(chance, header)
    return len(text).to_bytes(8, "little") + text + body


def _mutate_tensor(chance, dtype, shape, data):
    if chance.random() < 0.35:
        shape = chance.choice([[], [0], [0, *shape], [1, *shape], shape[::-1], shape[1:], [2 * n for n in shape]])
    elif chance.random() < 0.1:
        shape = [0] + [chance.choice([1, 1000, len(data)])] * chance.choice([1, 7])
    dtype = chance.choice(DTYPES) if chance.random() < 0.4 else dtype
    bits = int(found[0]) if (found := re.search(r"\d+", dtype)) else 8
    if dtype in ("F64", "F32", "F16") and chance.random() < 0.8:
        with np.errstate(all="ignore"):
            values = np.full(math.prod(shape), chance.choice(FILLS), np.float64)
            return dtype, shape, values.astype(f"<f{bits // 8}").tobytes()
    return dtype, shape, chance.randbytes(math.prod(shape) * bits // 8)


def mutate_member(chance, name, content, words=()):
    try:
        if name.endswith(".safetensors"):
            return mutate_safetensors(chance, content, words)
        if name.endswith(".json") and chance.random() < 0.93:
            return dump(chance, mutate_value(chance, json.loads(content), words))
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError, OverflowError, MemoryError):
        pass  # an earlier change has broken the structure
    return mutate_bytes(chance, content)


def mutate_members(chance, members, among=None, words=()):
    """One change as a rule, and sometimes several."""
    members, among = dict(members), among or list(members)
    for name in chance.choices(among, k=chance.choice([1, 1, 1, 2, 3])):
        if name not in members:
            continue
        if chance.random() < 0.95:
            members[name] = mutate_member(chance, name, members[name], words)
        elif chance.random() < 0.5:
            del members[name]
        else:
            new = chance.choice([*members, *TEXTS[:10], "../x", "a\\b", f"a/{name}", "manifest.json", "x" * 5000])
            members[new] = members[name]
    return members


def zip_up(chance, members):
    """With fields of its headers overwritten, now and then."""
    stream, method = io.BytesIO(), chance.choice([zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
    folder = chance.choice(["", "", "", "model/"])
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in members.items():
            with archive.open(_info(folder + name, method), "w", force_zip64=chance.random() < 0.1) as member:
                member.write(content)
    content = bytearray(stream.getvalue())
    if chance.random() < 0.85:
        return bytes(content)
    lengths = {b"\3\4": 30, b"\1\2": 46, b"\5\6": 22}
    headers = list(re.finditer(rb"PK(\x03\x04|\x01\x02|\x05\x06)", bytes(content)))
    for header in chance.choices(headers, k=chance.choice([1, 1, 2, 4])):
        at, size = header.start() + chance.randrange(4, lengths[header[1]], 2), chance.choice([1, 2, 4])
        old = int.from_bytes(content[at : at + size], "little")
        new = chance.choice([0, 1, -1, old + 1, old - 1, old ^ 1 << chance.randrange(8 * size), len(content)])
        content[at : at + size] = (new % 256**size).to_bytes(size, "little")
    return bytes(content) if chance.random() < 0.8 else mutate_bytes(chance, bytes(content))


def _info(name, method):
    info = zipfile.ZipInfo(name)
    info.compress_type = method
    return info
