"""`Ratio`, `Scale` and `Exp`, against `gibbs_ref.fixed`."""

import math
from itertools import pairwise, product
from typing import Any

import cocotb

from gibbs_hw.gateware.lib.fixed import DENOMINATOR_BITS, MAX_STEPS, NUMERATOR_BITS
from gibbs_ref import fixed, spec

from ..side_by_side import SCALE_DENOMINATOR_MAX, SCALE_EXTRA_BITS
from ..stimulus import between
from .ports import Ports


def ratio_fields(quotient: fixed.Ratio) -> dict[str, int]:
    return {"mantissa": quotient.mantissa, "steps": quotient.shift + NUMERATOR_BITS}


@cocotb.test()
async def ratio(dut: Any) -> None:
    ports = await Ports.after_reset(dut, "ratio")
    highest = [(1 << bits) - 1 for bits in (NUMERATOR_BITS, DENOMINATOR_BITS)]
    pairs = [(numerator, denominator) for numerator in (0, 1, highest[0]) for denominator in (1, 2, highest[1])]
    for _ in range(30):
        numerator, denominator = (between(ports.rng, 1, high >> between(ports.rng, 0, 23)) for high in highest)
        pairs.append((numerator, denominator))
    for numerator, denominator in pairs:
        ports.set(denominator=denominator)
        await ports.pulse(start=1, numerator=numerator)
        await ports.until("done", MAX_STEPS + 2)
        await ports.idle(2)
        assert not ports["done"]
        if numerator:
            assert ports["quotient"] == ratio_fields(fixed.ratio(numerator, denominator))
        else:
            assert ports["quotient"]["mantissa"] == 0


@cocotb.test()
@cocotb.parametrize(name=["signed_scale", "saturating_scale"])
async def scale(dut: Any, name: str) -> None:
    ports = await Ports.after_reset(dut, name)
    rng, shape = ports.rng, ports.block.value.shape()
    lowest = -(1 << (shape.width - 1)) if shape.signed else 0
    values = [between(rng, lowest, lowest + (1 << shape.width) - 1) >> between(rng, 0, 12) for _ in range(400)]
    factors = [fixed.ratio(1, between(rng, 1, SCALE_DENOMINATOR_MAX >> between(rng, 0, 16))) for _ in values]
    wanted = [fixed.scale(value, factor, SCALE_EXTRA_BITS) for value, factor in zip(values, factors, strict=True)]
    if not shape.signed:
        limit = (1 << len(ports.block.result)) - 1
        assert min(wanted) < limit < max(wanted)
        wanted = [min(result, limit) for result in wanted]
    steps = [{"value": value, "factor": ratio_fields(factor)} for value, factor in zip(values, factors, strict=True)]
    assert await ports.stream(steps, "result", ports.block.latency) == wanted


@cocotb.test()
async def exp_of_every_code(dut: Any) -> None:
    ports = await Ports.after_reset(dut, "exp")
    # Shuffled, since neighbouring codes give equal results, which would hide a stage that is out of step.
    codes = ports.rng.permutation(spec.EXPONENT_MAX + 1).tolist()
    shuffled = await ports.stream([{"exponent": code} for code in codes], "result", ports.block.latency)
    results = [result for _, result in sorted(zip(codes, shuffled, strict=True))]
    for code, result in enumerate(results):
        assert result == fixed.exp(code)
        assert abs(result - spec.WEIGHT_MAX * math.exp(-code / (1 << spec.EXPONENT_FRACTION_BITS))) <= 1
    assert all(earlier >= later for earlier, later in pairwise(results))
    assert (results[0], results[-1]) == (spec.WEIGHT_MAX, 0)


@cocotb.test()
async def multiplier(dut: Any) -> None:
    ports = await Ports.after_reset(dut, "multiplier")
    ends = product([-(1 << 15), -1, 0, (1 << 15) - 1], [0, 1, (1 << 16) - 1])
    pairs = [*ends, *ports.rng.integers([-(1 << 15), 0], [1 << 15, 1 << 16], (100, 2)).tolist()]
    found = await ports.stream([{"a": a, "b": b} for a, b in pairs], "product", ports.block.latency)
    assert found == [a * b for a, b in pairs]
