"""Two peers share a crowd by sending only their inputs, which arrive late.

Each runs ahead on the guess that the other has done nothing. When an input arrives for a tick that
has already run, it goes back to that tick's snapshot and runs forward again.
"""

import numpy as np

import amble
from amble.samples import mannequin

DT, TICKS, LONGEST_DELAY, AGENTS = 1 / 30, 150, 8, 20

corners = [(-8, 0, -8), (-8, 0, 8), (8, 0, 8), (8, 0, -8)]
mesh = amble.NavMesh.bake((corners, [(0, 1, 2), (0, 2, 3)]))
model, controller = amble.locomotion(mannequin())


class Peer:
    def __init__(self) -> None:
        self.crowd = amble.Crowd(mesh, amble.Animator(model, controller, count=AGENTS))
        self.crowd.place(mesh.random_points(AGENTS, seed=1))
        self.crowd.go_to(mesh.random_points(AGENTS, seed=2))
        self.inputs: dict[int, dict[int, np.ndarray]] = {}  # by tick, then by player
        self.saved = {0: self.crowd.snapshot()}  # as each recent tick began
        self.tick = self.stale_from = self.replayed = 0

    def hear(self, tick: int, player: int, goal: np.ndarray) -> None:
        self.inputs.setdefault(tick, {})[player] = goal
        self.stale_from = min(self.stale_from, tick)

    def run_to(self, end: int) -> None:
        if self.stale_from < self.tick:
            self.crowd.restore(self.saved[self.stale_from])
            self.replayed += self.tick - self.stale_from
        for tick in range(self.stale_from, end):
            for player, goal in self.inputs.get(tick, {}).items():
                self.crowd.go_to(goal, where=player)
            self.crowd.step(DT)
            self.saved[tick + 1] = self.crowd.snapshot()
        self.tick = self.stale_from = end
        self.saved.pop(end - LONGEST_DELAY - 1, None)
        self.inputs.pop(end - LONGEST_DELAY - 1, None)


random = np.random.default_rng(0)
peers = [Peer(), Peer()]
in_flight: dict[int, list[tuple[int, int, np.ndarray]]] = {}
apart = 0
for tick in range(TICKS + LONGEST_DELAY):
    for player, peer in enumerate(peers):
        if tick < TICKS and random.random() < 0.05:  # a click on the ground
            click = tick, player, random.uniform(-7, 7, 3) * (1, 0, 1)
            peer.hear(*click)
            delay = int(random.integers(2, LONGEST_DELAY + 1))
            in_flight.setdefault(tick + delay, []).append(click)
    for sent, player, goal in in_flight.pop(tick, []):
        peers[1 - player].hear(sent, player, goal)
    for peer in peers:
        peer.run_to(tick + 1)
    apart += peers[0].saved[tick + 1] != peers[1].saved[tick + 1]

assert peers[0].crowd.snapshot() == peers[1].crowd.snapshot()
print(f"The peers differed on {apart} of {TICKS + LONGEST_DELAY} ticks, and end byte-equal.")
print(f"They replayed {peers[0].replayed} and {peers[1].replayed} ticks.")
