"""Secondary motion: a tail lags when its owner sets off, and swings past when it stops."""

import amble

tail = amble.Skeleton(["base", "middle", "end", "tip"], [-1, 0, 1, 2], [(0, -0.2, 0)] * 4)
animator = amble.Animator(amble.Model(tail))
animator.add(amble.Jiggle(["base", "middle", "end"], frequency=3, damping=0.4))

for frame in range(24):
    animator.positions += (0.03 * (2 <= frame < 12), 0, 0)
    animator.step(1 / 30)
    sway = animator.evaluate().positions[0, -1, 0]
    print(f"{sway:+.3f} m {'o':>{round(25 + 100 * sway)}}")
