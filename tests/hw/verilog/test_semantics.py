"""Random designs do the same in Icarus, from the written Verilog, as in Amaranth's simulator."""

import operator
import random
import re
from functools import partial

import pytest
from amaranth import Array, Cat, ClockDomain, Const, EnableInserter, Instance, Module, Mux, Print, Shape, Signal
from amaranth.hdl._nir import CombinationalCycle
from amaranth.lib import wiring
from amaranth.lib.fifo import SyncFIFO
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out
from amaranth.sim import Simulator

from gibbs_hw.verilog import to_verilog
from soc.tools import icarus

CYCLES, INPUTS, OUTPUTS, WIDEST = 60, 6, 60, 40
BINARY = "add sub mul and_ or_ xor eq ne lt le gt ge"


class Design(wiring.Component):
    """`fill(m, rng, inputs, outputs)` makes its logic."""

    def __init__(self, fill, rng):
        members = {f"i{n}": In(Shape(rng.randint(1, 9), n % 2 == 1)) for n in range(INPUTS)}
        super().__init__(members | {f"o{n}": Out(rng.randint(1, 20), init=n % 2) for n in range(OUTPUTS)})
        signals = [getattr(self, name) for name in self.signature.members]
        self.inputs, self.outputs, self._fill, self._seed = signals[:INPUTS], signals[INPUTS:], fill, rng.random()

    def elaborate(self, platform):
        m = Module()
        m.d.sync += Signal(name="ticks").eq(1)
        self._fill(m, random.Random(self._seed), list(self.inputs), self.outputs)
        return m


def expression(rng, known, depth=3):
    """It joins `known`, so that later ones may share it."""
    if not depth:
        return rng.choice(known[:INPUTS] if rng.random() < 0.7 else [*known, *[Const(rng.randint(-4, 4))] * len(known)])
    a, b, c = (expression(rng, known, rng.randrange(depth)) for _ in range(3))
    start, small = rng.randrange(len(a)), b[: rng.randint(1, 3)]
    # Past the end of an operation's result, Amaranth's simulator reads bits that it has not masked yet.
    held = a if isinstance(a, Signal) else Cat(a)
    value = rng.choice(
        [
            *[getattr(operator, rng.choice(BINARY.split()))(a, b)] * 10,
            *(-a, ~a, abs(a), a.any(), a.all(), a.xor(), a.as_signed(), a.as_unsigned(), a << small, a >> small),
            *(a[start : rng.randint(start + 1, len(a))], Cat(a, b), small.replicate(2), Mux(a, b, c), Mux(a[0], b, c)),
            *(
                held.bit_select(small, rng.randint(1, 3)),
                held.word_select(small, 2),
                Array([a, c, 3])[small].as_value(),
            ),
            a.matches("1" + "-" * (len(a) - 1), 0),
        ]
    )
    known.append(value if len(value) <= WIDEST else value[:WIDEST])
    return known[-1]


def statements(m, rng, known, domain, targets, depth=2):
    for _ in range(rng.randint(1, 3)):
        kind, test = rng.randrange(3) if depth else 0, expression(rng, known, 1)
        if kind == 0:
            a, b = rng.sample(targets, 2)
            parts = [a, a, a[rng.randrange(len(a)) :], Cat(a, b), a.word_select(test[:2], 3), Array([a, b])[test[0]]]
            m.d[domain] += rng.choice(parts).eq(expression(rng, known))
        elif kind == 1:
            branches = [partial(m.If, test.bool()), partial(m.Elif, rng.choice(known).as_unsigned()), m.Else]
            for branch in branches[: rng.randint(1, 3)]:
                with branch():
                    statements(m, rng, known, domain, targets, depth - 1)
        else:
            with m.Switch(Cat(test, known[0])[:2]):
                for patterns in [*rng.choices([(0,), (1,), (2,), (3, 1), ("1-",), ()], k=3), None][: rng.randint(2, 4)]:
                    with m.Default() if patterns is None else m.Case(*patterns):
                        statements(m, rng, known, domain, targets, depth - 1)


def expressions(m, rng, known, outputs):
    m.d.comb += [output.eq(expression(rng, known)) for output in outputs]


def choices(m, rng, known, outputs):
    for first in range(0, OUTPUTS, 3):
        statements(m, rng, known, rng.choice(["comb", "sync"]), outputs[first : first + 3])


def oddities(m, rng, known, outputs):
    """Memories, a signal with three drivers, and a wire that reads itself."""
    bits = Cat(known).replicate(3)
    m.submodules.table = memory = Memory(shape=6, depth=4, init=[9, 33])
    write = memory.write_port(granularity=3)
    reads = [memory.read_port(transparent_for=[write]), memory.read_port(), memory.read_port(domain="comb")]
    m.d.comb += Cat(write.addr, write.en, write.data, *(read.addr for read in reads)).eq(bits)
    m.submodules += (fifo := SyncFIFO(width=4, depth=3), inner := Module())
    m.d.comb += Cat(fifo.w_en, fifo.r_en, fifo.w_data).eq(bits[3:])
    shared, looped = Signal(8, init=0xA5), Signal(2)
    m.d.comb += shared[:2].eq(bits)
    m.d.sync += shared[2:4].eq(shared + 1)
    inner.d.sync += shared[5:7].eq(bits[2:])
    m.d.comb += [looped[1].eq(looped[0]), looped[0].eq(bits[5])]
    results = [*(read.data for read in reads), fifo.r_data, fifo.level, shared, looped]
    m.d.comb += Cat(outputs).eq(Cat(results))


def corners(m, rng, known, outputs):
    """Awkward names, an array's element that fills a wire, and a deep memory that only a state enables."""
    bits = chain = Cat(known).replicate(3)
    for name in ["bool", "wreal", "reg", "reg_", "always ff", "tmp1", "", "a b", "a_b", "9", "é", "clk", "o0", "deep"]:
        m.d.sync += (following := Signal(6, name=name)).eq(chain + 1)
        chain = following
    element = Array(known[:3])[bits[:2]].as_value()
    m.d.comb += (picked := Signal(len(element))).eq(element.as_unsigned())
    with m.FSM() as fsm:
        with m.State("WAIT"), m.If(bits[2]):
            m.next = "WRITE"
        with m.State("WRITE"):
            m.next = "WAIT"
    memory = Memory(shape=3, depth=4098, init=[])
    write, read = memory.write_port(), memory.read_port(domain="comb")
    m.submodules.deep = EnableInserter(fsm.ongoing("WRITE"))(memory)
    m.d.comb += [write.addr.eq(4094 + bits[3:5]), read.addr.eq(4094 + bits[5:7]), Cat(write.en, write.data).eq(bits)]
    m.d.comb += Cat(outputs).eq(Cat(chain, picked, read.data))


def in_amaranth(design, stimulus):
    rows = []

    async def bench(context):
        for values in stimulus:
            for signal, value in zip(design.inputs, values, strict=True):
                context.set(signal, value)
            await context.tick()
            rows.append(" ".join(str(context.get(output)) for output in design.outputs))

    simulator = Simulator(design)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    return rows


def in_icarus(design, stimulus, folder):
    inputs, outputs = ([signal.name for signal in signals] for signals in (design.inputs, design.outputs))
    shown = f'$display("{" ".join(["%0d"] * OUTPUTS)}", {", ".join(f"dut.{name}" for name in outputs)});'
    lines = [f"module bench; reg aclk = 0; reg [15:0] {', '.join(inputs)};", "random dut(.aclk(aclk), .aresetn(1'b1)"]
    lines += [*(f", .{each.name}({each.name}[{len(each) - 1}:0])" for each in design.inputs), "); initial begin"]
    for values in stimulus:
        lines += [f"{name} = {value};" for name, value in zip(inputs, values, strict=True)]
        lines += [f"#1 aclk = 1; #1 aclk = 0; {shown}"]
    (folder / "both.v").write_text("\n".join([to_verilog(design, "random"), *lines, "end endmodule"]))
    return icarus(folder, "both.v").splitlines()


@pytest.mark.parametrize(
    ("fill", "seed"),
    [*((expressions, seed) for seed in range(8)), (choices, 0), (choices, 1), (oddities, 0), (corners, 0)],
)
def test_a_random_design(fill, seed, tmp_path):
    rng = random.Random(seed)
    design = Design(fill, rng)
    stimulus = [[rng.choice([0, -1, *[rng.getrandbits(9)] * 4]) for _ in range(INPUTS)] for _ in range(CYCLES)]
    wanted = in_amaranth(design, stimulus)
    assert len(set(wanted)) > CYCLES // 2 and in_icarus(design, stimulus, tmp_path) == wanted


def test_a_deep_memory_is_zeroed_in_short_loops():
    verilog = to_verilog(Design(corners, random.Random(0)), "top")
    assert re.findall(r"(generate|initial) for \(.*?; (.*?);", verilog, re.DOTALL) == [
        ("generate", "deep_first < 4098"),
        ("initial", "deep_word < deep_first + 256 && deep_word < 4098"),
    ]


def _instance(m, rng, known, outputs):
    m.submodules.pll = Instance("PLL")


def _reads_itself(m, rng, known, outputs):
    with m.If(known[0][0]):
        m.d.comb += (pair := Signal(2, name="pair"))[1].eq(pair[0])


def _asynchronous_reset(m, rng, known, outputs):
    m.domains.other = ClockDomain(async_reset=True)
    m.d.other += outputs[0].eq(1)


@pytest.mark.parametrize(
    ("fill", "error", "cause"),
    [
        (_instance, NotImplementedError, "top.core.pll"),
        (_reads_itself, NotImplementedError, "pair, which reads itself"),
        (_asynchronous_reset, NotImplementedError, "asynchronous reset"),
        (lambda m, rng, known, out: m.d.comb.__iadd__(out[0].eq(known[0] // known[2])), NotImplementedError, "//"),
        (lambda m, rng, known, out: m.d.sync.__iadd__(Print("hello")), NotImplementedError, "print"),
        (lambda m, rng, known, out: m.d.comb.__iadd__(out[0].eq(~out[0])), CombinationalCycle, "o0"),
    ],
)
def test_what_it_cannot_write_is_named(fill, error, cause):
    with pytest.raises(error, match=cause):
        to_verilog(Design(fill, random.Random(0)), "top")
