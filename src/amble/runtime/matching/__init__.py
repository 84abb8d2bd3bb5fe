"""Motion matching: its database, and the tie to the states that play it."""
