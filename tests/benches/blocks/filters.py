"""From the seed to a cell's fires: `Patterns`, `Thresholds`, `FilterLoader` and `FilterArray`."""

from typing import Any

import cocotb
import numpy as np
from numpy.typing import NDArray

from gibbs_hw import CoreSpec
from gibbs_hw.gateware.front_ends.image.filter_loader import load_cycles
from gibbs_hw.gateware.front_ends.image.layouts import max_filters, max_patch
from gibbs_hw.gateware.front_ends.image.patterns import pattern_memory
from gibbs_hw.gateware.tally import reply_latency
from gibbs_hw.timing import longest_wait
from gibbs_ref import spec
from gibbs_ref.front_ends.image import plain as plain_convolution
from gibbs_sim.in_cocotb.common import integer

from ..stimulus import between, random_bits, random_settings
from .ports import Ports, in_use


def as_word(core: CoreSpec, square: NDArray[Any], filler: int) -> int:
    """A pattern or patch as the array takes it: at the bottom left of the word."""
    spare = max_patch(core) - len(square)
    return integer(np.pad(square, [(spare, 0), (0, spare)], constant_values=filler).ravel())


def _equal_pairs(core: CoreSpec, pattern: int) -> int:
    padded = pattern | 1 << core.word_bits
    return sum(padded >> bit & 1 == padded >> bit + 1 & 1 for bit in range(0, core.word_bits, 2))


@cocotb.test()
@cocotb.parametrize(attempt=range(4))
async def patterns(dut: Any, attempt: int) -> None:
    ports = await Ports.after_reset(dut, "patterns")
    core = ports.core
    # Smoothed patterns and plain ones take turns.
    while not (shape := (settings := random_settings(core, ports.rng)).convolution) or (shape.patch > 4) != attempt % 2:
        pass
    await ports.cycle(in_use=in_use(settings), seed=settings.seed)
    await ports.pulse(start=1)
    await ports.until("done", longest_wait(core))
    squares = [np.reshape(bits.tolist(), (shape.patch, -1)) for bits in plain_convolution.filters(settings)[::2]]
    found = await ports.stream(
        [{"pair": pair} for pair in range(len(squares))], "pattern", pattern_memory(core).latency
    )
    assert found == [as_word(core, square, 1) for square in squares]


@cocotb.test()
@cocotb.parametrize(attempt=range(3))
async def thresholds(dut: Any, attempt: int) -> None:
    """Each filter fires in exactly a fifth of its cells from its target threshold on, and in one more below it."""
    ports = await Ports.after_reset(dut, "thresholds")
    core, settings = ports.core, random_settings(ports.core, ports.rng)
    filters, images = settings.filters, spec.TALLY_MAX if attempt else 5
    targets = [between(ports.rng, 0, spec.THRESHOLD_MAX) for _ in range(filters)]
    trial: list[int] = []

    def tally(request: dict[str, int]) -> dict[str, int]:
        if not request["action"] or not trial:
            return {}
        cell, f = divmod(request["row"] * core.votes_per_cycle + request["slots"].bit_length() - 1, filters)
        extra = trial[f] < targets[f] and cell == f % (settings.perceptrons // filters)
        return {"valid": 1, "count": images, "tally": images // spec.CELLS_FOR_EACH_FIRE + extra}

    async def run(**job: Any) -> None:
        await ports.pulse(**job)
        await ports.until("done", 2 * settings.perceptrons + 50)
        pairs = await ports.stream(
            [{"pair": pair} for pair in range(filters // 2)], "values", pattern_memory(core).latency
        )
        trial[:] = np.ravel(pairs).tolist()

    ports.answer("request", "reply", reply_latency(core), tally)
    await ports.cycle(in_use=in_use(settings))
    await run(restart=1)
    assert trial == [spec.UNCALIBRATED_THRESHOLD] * filters
    for _ in range(spec.THRESHOLD_BITS):
        assert ports["surveying"]
        await run(bisect=1)
    assert trial == targets and not ports["surveying"]

    for writes, wanted in [(1, targets[-1]), (0, 42)]:
        access = {"writes": writes, "filter": filters - 1, "value": 42}
        await ports.cycle(access=access | {"start": 1})
        ports.set(access=access)
        await ports.until("done", 10)
        assert ports["value"] == wanted


@cocotb.test()
async def filter_loader(dut: Any) -> None:
    ports = await Ports.after_reset(dut, "filter_loader")
    core, rng, settings = ports.core, ports.rng, random_settings(ports.core, ports.rng)
    assert settings.convolution
    pixels, pairs = settings.convolution.patch**2, range(max_filters(core) // 2)
    squares = [random_bits(rng, core.word_bits) for _ in pairs]
    limits = [[between(rng, 0, spec.THRESHOLD_MAX) for _ in range(2)] for _ in pairs]
    ports.answer("pair", "pattern", pattern_memory(core).latency, squares.__getitem__)
    ports.answer("pair", "thresholds", pattern_memory(core).latency, limits.__getitem__)
    ports.set(in_use=in_use(settings))

    for group, forget, loads in [(1, 0, True), (1, 0, False), (0, 0, True), (0, 1, True)]:
        await ports.pulse(forget=forget)
        await ports.cycle(group=group, wants_group=1)
        entries, cycles = [], 0
        while not ports["has_group"] and cycles <= load_cycles(core):
            entries += [ports["entry"]] * ports["load"]
            cycles += 1
            await ports.cycle()
        ports.set(wants_group=0)
        assert (cycles, len(entries)) == ((load_cycles(core), core.lanes) if loads else (0, 0))
        for pair, entry in enumerate(entries, start=group * core.lanes):
            offset, (own, opposite) = _equal_pairs(core, squares[pair]), np.minimum(limits[pair], pixels)
            assert entry == {"pattern": squares[pair], "high": offset + own + 1, "low": offset + pixels - opposite}


@cocotb.test()
async def filter_array(dut: Any) -> None:
    ports = await Ports.after_reset(dut, "filter_array")
    core, rng, pixels = ports.core, ports.rng, ports.core.word_bits
    squares = [random_bits(rng, pixels) for _ in range(core.lanes)]
    limits = rng.integers(pixels // 2, pixels * 2 // 3, (core.lanes, 2), endpoint=True)
    limits[0], limits[-1] = pixels - 1, (pixels, 0)
    for square, (own, opposite) in zip(squares, limits, strict=True):
        offset = _equal_pairs(core, square)
        await ports.pulse(
            load=1, entry={"pattern": square, "high": offset + own + 1, "low": offset + pixels - opposite}
        )
    await ports.idle(ports.block.load_latency)

    steps: list[dict[str, Any]] = []
    wanted = {}
    extremes = [[square ^ flip] for square in (squares[0], squares[-1]) for flip in (0, (1 << pixels) - 1)]
    for cell in extremes + [[random_bits(rng, pixels) for _ in range(between(rng, 1, 12))] for _ in range(20)]:
        # Patches between cells must count nowhere.
        steps += [{"patch": random_bits(rng, pixels), "marks": 0} for _ in range(core.rows_per_group - len(cell))]
        for number, patch in enumerate(cell, start=1):
            steps.append({"patch": patch, "marks": {"starts_cell": number == 1, "ends_cell": number == len(cell)}})
        differing = np.array([[(patch ^ square).bit_count() for square in squares] for patch in cell])
        fires = np.column_stack([pixels - differing.min(axis=0), differing.max(axis=0)]) > limits
        wanted[len(steps) - 1] = list(map(integer, fires.reshape(core.rows_per_group, -1)))
    seen = await ports.stream(steps + [{"marks": 0}] * core.rows_per_group, "fires", ports.block.latency)
    assert {end: seen[end : end + core.rows_per_group] for end in wanted} == wanted
