"""A short, seeded run of every fuzz target. `python -m tests.fuzz` runs one for minutes."""

import random

import pytest

import amble
from tests.fuzz.mutation import damaged
from tests.fuzz.targets import TARGETS

SLOW = {"scene": 25, "sequence": 25}


@pytest.mark.filterwarnings("ignore::amble.AmbleWarning")
@pytest.mark.parametrize("name", TARGETS)
def test_damage_gives_success_or_an_amble_error(name, tmp_path):
    (seeds, load), rng, rounds = TARGETS[name](tmp_path), random.Random(1), SLOW.get(name, 150)
    accepted = 0
    for _ in range(rounds):
        try:
            load(damaged(rng.choice(seeds), rng))
            accepted += 1
        except amble.AmbleError:
            continue
    assert accepted, "the damage is too great to reach anything"
