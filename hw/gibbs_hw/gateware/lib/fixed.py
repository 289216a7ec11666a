"""The fixed-point units: the hardware of `gibbs_ref.fixed`."""

from typing import Any

from amaranth import Cat, Module, Mux, Shape, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from gibbs_ref import fixed, spec

from .pipeline import registered
from .ram import memory

NUMERATOR_BITS = spec.BETA_BITS
# The largest denominator is the count of two classes together.
DENOMINATOR_BITS = spec.TALLY_BITS + 1
MAX_STEPS = NUMERATOR_BITS + DENOMINATOR_BITS + spec.MANTISSA_BITS - 1
# The multipliers of iCE40 and ECP5 both take this many bits.
LIMB_BITS = 16
# The exp unit's table fills its words with varying bits that nothing reads: see `without_spare_bits`.
TABLE_WORD_BITS = 16

RATIO = data.StructLayout({"mantissa": spec.MANTISSA_BITS, "steps": range(MAX_STEPS + 1)})
"""The reference's `Ratio`, with steps = shift + NUMERATOR_BITS."""


def ratio_steps(largest: tuple[int, int], smallest: tuple[int, int]) -> range:
    """The steps that quotients between these two (numerator, denominator) pairs can have."""
    fewest, most = (fixed.ratio(*pair).shift + NUMERATOR_BITS for pair in (largest, smallest))
    return range(fewest, most + 1)


class Ratio(wiring.Component):
    """Long division, a bit a cycle, until the quotient has 16 significant bits.

    `start` takes `numerator`; `denominator` must stay steady until `done` pulses, at most `MAX_STEPS` + 2 cycles
    later. `quotient` then holds until the next start. Dividing by zero gives a quotient that is fit only to
    multiply zero, which is all that an empty class asks of it.
    """

    def __init__(self) -> None:
        super().__init__(
            {
                "start": In(1),
                "numerator": In(NUMERATOR_BITS),
                "denominator": In(DENOMINATOR_BITS),
                "done": Out(1),
                "quotient": Out(RATIO),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        quotient, running = self.quotient, Signal()
        unread = Signal(NUMERATOR_BITS, reset_less=True)
        remainder = Signal(DENOMINATOR_BITS, reset_less=True)
        finished = quotient.mantissa[-1] | (quotient.steps == MAX_STEPS)
        m.d.sync += self.done.eq(running & finished & ~self.start)
        with m.If(self.start):
            m.d.sync += [running.eq(1), unread.eq(self.numerator), remainder.eq(0), quotient.eq(0)]
        with m.Elif(finished | ~running):
            m.d.sync += running.eq(0)
        with m.Else():
            extended = Cat(unread[-1], remainder)
            trial = Signal(Shape(DENOMINATOR_BITS + 2, signed=True))
            m.d.comb += trial.eq(extended - self.denominator)
            m.d.sync += [
                unread.eq(unread.shift_left(1)),
                remainder.eq(Mux(trial[-1], extended, trial)),
                quotient.mantissa.eq(Cat(~trial[-1], quotient.mantissa)),
                quotient.steps.eq(quotient.steps + 1),
            ]
        return m


class Scale(wiring.Component):
    """⌊value · factor · 2^extra_fraction_bits⌋, one a cycle, for factors whose steps lie in `steps`.

    With `saturate`, an unsigned result stops at its largest value. Otherwise it must fit.
    """

    latency = 6

    def __init__(
        self, value: Any, result: Any, *, steps: range, extra_fraction_bits: int, saturate: bool = False
    ) -> None:
        self._steps, self._extra_fraction_bits, self._saturate = steps, extra_fraction_bits, saturate
        super().__init__({"value": In(value), "factor": In(RATIO), "result": Out(result)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        value, mantissa = registered(m, self.value), registered(m, self.factor.mantissa)
        distance = registered(m, (self.factor.steps - self._steps.start)[: max((len(self._steps) - 1).bit_length(), 2)])

        product = multiply(m, value, mantissa)

        # The shift that all factors share is free, and the rest takes two stages.
        shifted = product.shift_right(self._steps.start - NUMERATOR_BITS - self._extra_fraction_bits)
        distance = registered(m, registered(m, distance))
        fine = len(distance) // 2
        shifted = registered(m, shifted >> distance[fine:].shift_left(fine))
        shifted = registered(m, shifted >> registered(m, distance[:fine]))

        width = len(self.result)
        if self._saturate and len(shifted) > width:
            shifted = Mux(shifted[width:].any(), (1 << width) - 1, shifted[:width])
        m.d.comb += self.result.eq(registered(m, _low_bits(shifted, width)))
        return m


def multiply(m: Module, value: Value, short: Value) -> Value:
    """`value` × an unsigned number of one limb, two cycles later, with a register after each multiplier."""
    product: Any = 0
    for low in range(0, len(value), LIMB_BITS):
        limb = value[low : low + LIMB_BITS]
        if value.shape().signed and low + LIMB_BITS >= len(value):
            limb = limb.as_signed()
        product += registered(m, limb * short).shift_left(low)
    return registered(m, _low_bits(product, len(value) + len(short)))


def _low_bits(value: Value, width: int) -> Value:
    return value[:width].as_signed() if value.shape().signed else value[:width]


class Exp(wiring.Component):
    """`result` = 255 · exp(−`exponent` / 1024) to within 1, one a cycle. It never rises, and ends at zero."""

    latency = 6

    def __init__(self) -> None:
        super().__init__({"exponent": In(spec.EXPONENT_BITS), "result": Out(spec.WEIGHT_BITS)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        entry_bits = spec.WEIGHT_BITS + fixed.TABLE_GUARD_BITS
        words = [(entry | entry << entry_bits) % (1 << TABLE_WORD_BITS) for entry in fixed.EXP_TABLE]
        m.submodules.table = table = memory(TABLE_WORD_BITS, len(words), words)
        read = table.read_port()

        power = registered(m, (registered(m, self.exponent) * fixed.LOG2_E)[fixed.POWER_SHIFT :], "power_of_two")
        m.d.comb += read.addr.eq(power[: fixed.TABLE_INDEX_BITS])
        whole = registered(m, registered(m, power[fixed.TABLE_INDEX_BITS :]))
        shifted = registered(m, registered(m, read.data[:entry_bits]) >> whole)
        rounded = shifted[fixed.TABLE_GUARD_BITS :] + shifted[fixed.TABLE_GUARD_BITS - 1]
        m.d.comb += self.result.eq(registered(m, rounded[: spec.WEIGHT_BITS]))
        return m
