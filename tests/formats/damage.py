"""Changes to a JSON tree, at places such as "nodes/0/mesh"."""

JUNK = [None, -1, 0, 1, 2, 3, 7, 2**31, 2**70, 0.5, 1e300, "", "x", "VEC4", 5121, True, [], [0], {}]


def places(tree, above=""):
    for key, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
        yield f"{above}{key}"
        if isinstance(value, dict | list):
            yield from places(value, f"{above}{key}/")


def put(tree, place, value):
    *steps, last = (int(step) if step.isdigit() else step for step in place.split("/"))
    for step in steps:
        tree = tree[step]
    tree[last] = value
