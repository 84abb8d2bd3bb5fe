"""Seeded damage that knows JSON, words and binary numbers, so that it gets far into a parser.

An input is some text, and then perhaps a zero byte and binary data.
"""

import copy
import json
import re
import struct

from tests.formats.damage import JUNK, places, put

_WORDS = [*b"nan 1e39 1e29 1e9 1e-30 -1 0 99999999999999999999 { } #".split(), b"", b"\n"]
_VALUES = [*JUNK, 1e9, -1e9, 1e-30, 1e38, 64, 100_000, "../x", "\0", "é\x1b[2J", [[]], [0, 0, 0]]
_NUMBERS = [
    struct.pack(code, value)
    for codes, values in (
        (("<f", "<d"), (float("nan"), float("inf"), 0, -1, 1e-38, 1e9, -3e38)),
        (("<H", "<I", "<Q"), (0, 1, 2, 7, 255, 0xFFFF)),
        (("<i", "<q"), (-1, -2, 2**31 - 1)),
        (("<d",), (1e300, -1e300, 1e-300)),
    )
    for code in codes
    for value in values
]


def damaged_text(data, rng):
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(data) or 1)
        words = list(re.finditer(rb"[^\s,/]+", data[start : start + 200]))
        kind = rng.randrange(5)
        if kind < 2 and words:
            word = rng.choice(words)
            data = data[: start + word.start()] + rng.choice(_WORDS) + data[start + word.end() :]
        elif kind == 2:
            data = data[:start] + rng.randbytes(1) + data[start + 1 :]
        elif kind == 3:
            data = data[:start] + data[start + rng.choice([1, 10, 100, 10**6]) :]
        else:
            data = data[:start] + data[rng.randrange(len(data) or 1) :][:60] + data[start:]
    return data


def damaged_binary(data, rng):
    """The same length, so that offsets into it still hold."""
    changed = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(data) or 1)
        patch = rng.choice(
            [
                rng.choice(_NUMBERS),
                rng.randbytes(1),
                bytes([(byte + rng.choice([-1, 1])) % 256 for byte in data[start : start + 1]]),
                data[rng.randrange(len(data) or 1) & ~3 :][:4],
            ]
        )
        start -= start % len(patch or b"-") if rng.random() < 0.8 else 0
        changed[start : start + len(patch)] = patch
    return bytes(changed[: len(data)])


def _at(tree, place):
    for step in filter(None, place.split("/")):
        tree = tree[int(step) if isinstance(tree, list) else step]
    return tree


def damaged_json(text, rng):
    tree = json.loads(text)
    for _ in range(rng.randint(1, 2)):
        everywhere = list(places(tree))
        place, other = rng.choice(everywhere), _at(tree, rng.choice(everywhere))
        above, _, key = place.rpartition("/")
        old, parent, kind = _at(tree, place), _at(tree, above), rng.randrange(7)
        if kind == 0:
            del parent[int(key) if isinstance(parent, list) else key]
        elif kind == 1 and isinstance(old, list) and old:
            old.append(copy.deepcopy(rng.choice(old)))
        elif kind < 4 and type(old) in (int, float):
            put(tree, place, rng.choice([old + 1, old - 1, -old, old * 1000, old / 1000, 0]))
        elif kind < 5:
            alike = [each for each in everywhere if type(_at(tree, each)) is type(old)]
            put(tree, place, copy.deepcopy(_at(tree, rng.choice(alike))))
        else:
            put(tree, place, copy.deepcopy(other if kind == 5 else rng.choice(_VALUES)))
    return json.dumps(tree).encode()


def damaged(data, rng):
    text, zero, binary = data.partition(b"\0")
    if binary and (not text or rng.random() < 0.5):
        return text + zero + damaged_binary(binary, rng)
    try:
        return damaged_json(text, rng) + zero + binary
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
        return damaged_text(text, rng) + zero + binary
