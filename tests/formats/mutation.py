"""Seeded damage to a file, which must then load or be refused with an `AmbleError`."""

import random
import warnings

import amble
from tests.fuzz.mutation import damaged_text


def assert_survives(data, path, rounds, load=amble.load, refusals=True):
    """Both outcomes must occur, or the damage is too slight or too great to test anything."""
    rng, loaded = random.Random(5), 0
    for _ in range(rounds):
        path.write_bytes(damaged_text(data, rng))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", amble.AmbleWarning)
            try:
                load(path)
                loaded += 1
            except amble.AmbleError as error:
                assert path.name in str(error)
    assert 0 < loaded < rounds if refusals else loaded == rounds
