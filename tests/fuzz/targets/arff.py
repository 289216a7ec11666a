"""ARFF and .ts files: sound ones whose bytes are then changed."""

from fuzz.harness import Target
from fuzz.mutations import mutated
from fuzz.uses import load_kernels, naming, use_data
from gibbs_ref import load_data

_HEADS = {
    "data.arff": "% A note\n@relation r\n@attribute 'a b' numeric\n@attribute c {1,2}\n@attribute class {p,'q r'}\n",
    "data.ts": "# A note\n@problemName r\n@timeStamps false\n@classLabel true p q\n",
}
_TOKENS = [*(bytes([byte]) for byte in b",:'\"\\{}%@? \n"), b"nan", b"1e999", b"@attribute c real\n", b"@data\n"]


def _make(random):
    name, lines = random.choice(list(_HEADS)), []
    for _ in range(random.choice([1, 4, 25])):
        a, b, label = round(random.gauss(0, 9), 2), random.randint(1, 2), random.choice(["p", "'q r'"])
        lines.append(f"{a},{b},{label}\n" if name.endswith("arff") else f"{a},{b}:{b},0:{label}\n")
    content = (_HEADS[name] + "@data\n" + "".join(lines)).encode()
    return {name: mutated(random, content, _TOKENS) if random.random() < 0.8 else content}


def _read(folder):
    (path,) = folder.iterdir()
    with naming(path.name):
        data = load_data(path)
    use_data(data, folder)


TARGET = Target("arff", _make, _read, 100, 3000, load_kernels)
