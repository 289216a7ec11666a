"""Changes to bytes, numbers and JSON that know nothing of any one format."""

import copy
import json
import math

EDGES = [0, 1, 2, 3, 7, 8, 9, 16, 31, 32, 33, 63, 64, 127, 128, 255, 256, 257]
EDGES += [(1 << bits) + step for bits in (16, 24, 31) for step in (-1, 0, 1)] + [(1 << 32) - 1]

_DEEP = "<deep>"
_JSON_VALUES = [
    *(None, True, False, -1, 0.5, -0.0, 3.0, 1e308, 5e-324, math.nan, math.inf, -math.inf, 1 << 63, 1 << 64, 10**400),
    *("", "3", "no", "é", "\0", "a\0", "\ud800", "x" * 5000, "margin", "gibbs", "float", "planes", "weighted", _DEEP),
    *([], {}, [[]], [None], [0, 1], [1, 0], [3, "3"], ["a", 1], [0.5, 1 << 70], {"a": 1}),
]


def some(random, most=3):
    """Mostly one change, so that the checks behind the first are reached."""
    return range(1 if random.random() < 0.6 else random.randint(0, most))


def word(random):
    return random.choice(EDGES) if random.random() < 0.8 else random.getrandbits(random.choice([4, 8, 16, 32]))


def mutated(random, content, tokens=(b"\0", b"\xff")):
    """With a few flips, cuts, repeats, edge values or `tokens`."""
    content = bytearray(content)
    for _ in some(random, 5):
        at, length = random.randint(0, len(content)), random.choice([1, 1, 2, 4, 8, 40])
        match random.randrange(8):
            case 0 if at < len(content):
                content[at] ^= 1 << random.randrange(8)
            case 1:
                content[at : at + length] = random.randbytes(length)
            case 2:
                del content[at : at + length]
            case 3:
                del content[at:]
            case 4:
                content[at:at] = content[at : at + length] * random.choice([1, 2, 300])
            case 5:
                content[at : at + 4] = word(random).to_bytes(4, random.choice(["little", "big"]))
            case _:
                content[at : at + random.randint(0, 1)] = random.choice(tokens)
    return bytes(content)


def mutated_json(random, document):
    """The text of the document, with one value replaced, removed or repeated."""
    root = [copy.deepcopy(document)]
    holder, key = random.choice(list(_places(root)))
    chance = random.random()
    if chance < 0.1 and holder is not root:
        del holder[key]
    elif chance < 0.2 and isinstance(holder, list):
        holder.append(holder[key])
    elif chance < 0.5 and type(holder[key]) in (int, float):
        holder[key] = random.choice([word(random), holder[key] + 1, holder[key] - 1])
    else:
        holder[key] = random.choice(_JSON_VALUES)
    depth = random.choice([30, 600, 100_000])
    return json.dumps(root[0]).replace(f'"{_DEEP}"', "[" * depth + "]" * depth)


def _places(holder):
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        yield holder, key
        if isinstance(value, dict | list):
            yield from _places(value)
