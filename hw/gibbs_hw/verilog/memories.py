"""A memory, in the form that synthesis tools infer RAM from."""

from typing import Any

from amaranth import Shape

from .declarations import attributes, bits
from .expressions import Expressions, literal, select
from .names import Names
from .processes import indented, on_edge, under

# Yosys takes time with the square of an `initial` block's length, and Quartus refuses over 5,000 iterations.
_LONGEST_LOOP = 256


def _zeroed(names: Names, key: str, depth: int, width: int) -> list[str]:
    name = names.claim(key, key)
    word = names.claim((key, "word"), f"{name}_word")

    def loop(first: str, more: str) -> list[str]:
        store = f"{name}[{word}] = {literal(0, width)};"
        return [f"integer {word};", f"initial for ({word} = {first}; {more}; {word} = {word} + 1) {store}"]

    if depth <= _LONGEST_LOOP:
        return loop("0", f"{word} < {depth}")
    first, block = (names.claim((key, role), f"{name}_{role}") for role in ("first", "zeros"))
    more = f"{word} < {first} + {_LONGEST_LOOP}" + (f" && {word} < {depth}" if depth % _LONGEST_LOOP else "")
    return [
        f"genvar {first};",
        f"generate for ({first} = 0; {first} < {depth}; {first} = {first} + {_LONGEST_LOOP}) begin : {block}",
        *indented(loop(first, more)),
        "end endgenerate",
    ]


def memory_lines(expressions: Expressions, key: str, memory: Any) -> list[str]:
    name = expressions.names.claim(key, key)
    width, content = Shape.cast(memory._data.shape).width, memory._data._init._raw
    lines = ["", f"{attributes(memory._attrs)}reg {bits(width)}{name} [{len(content) - 1}:0];"]
    if any(content):
        words = [f"{name}[{address}] = {literal(word, width)};" for address, word in enumerate(content)]
        lines += ["initial begin", *indented(words), "end"]
    else:
        lines += _zeroed(expressions.names, key, len(content), width)

    def written(port: Any, target: str, condition: Any = None) -> list[str]:
        step, stores = port._granularity, []
        for number, start in enumerate(range(0, width, step)):
            enable = expressions.text(port._en[number] if condition is None else port._en[number] & condition).words
            value = expressions.text(port._data[start : start + step]).words
            stores.append(f"if ({enable}) {select(target, start, start + step, width)} <= {value};")
        return stores

    for port in memory._write_ports:
        stores = written(port, f"{name}[{expressions.text(port._addr).words}]")
        lines += under(on_edge(expressions, memory.domains[port._domain]), stores)
    for port in memory._read_ports:
        result, word = expressions.names.of(port._data), f"{name}[{expressions.text(port._addr).words}]"
        if port._domain == "comb":
            lines.append(f"assign {result} = {word};")
            continue
        reads = [f"{result} <= {word};"]
        for other in (memory._write_ports[number] for number in port._transparent_for):
            reads += written(other, result, other._addr == port._addr)
        enabled = under(f"if ({expressions.text(port._en).words})", reads)
        lines += under(on_edge(expressions, memory.domains[port._domain]), enabled)
    return lines
