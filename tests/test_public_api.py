"""What is public is a promise, so it changes only on purpose."""

import difflib

from scripts import api


def test_the_listing_and_the_reference_are_current():
    reference, listing = api.texts()
    kept = api.LISTING.read_text(encoding="utf-8").splitlines()
    changes = [line for line in difflib.ndiff(kept, listing.splitlines()) if line[0] in "+-"]
    assert not changes, "after a release, only add: keep old calls working, then run `make api`"
    assert reference == api.REFERENCE.read_text(encoding="utf-8"), "run `make api`"
