"""Seeded damage to a file, which must then load or be refused with an `AmbleError`."""

import random
import re
import warnings

import amble

_WORDS = [
    b"nan",
    b"1e39",
    b"1e29",
    b"-1",
    b"0",
    b"99999999999999999999",
    b"{",
    b"}",
    b"",
    b"\n",
    b"#",
]


def mutated(data, rng):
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


def assert_survives(data, path, rounds, load=amble.load, refusals=True):
    """Both outcomes must occur, or the damage is too slight or too great to test anything."""
    rng, loaded = random.Random(5), 0
    for _ in range(rounds):
        path.write_bytes(mutated(data, rng))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", amble.AmbleWarning)
            try:
                load(path)
                loaded += 1
            except amble.AmbleError as error:
                assert path.name in str(error)
    assert 0 < loaded < rounds if refusals else loaded == rounds
