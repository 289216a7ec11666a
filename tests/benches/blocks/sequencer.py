"""`Sequencer`: the order of fetches, and the gaps that the later blocks count on."""

from itertools import pairwise, product
from typing import Any

import cocotb

from gibbs_hw.gateware.front_ends.dense.layouts import max_words
from gibbs_hw.gateware.layouts import Operation

from ..side_by_side import DRAIN_CYCLES, MIN_PERIOD
from ..stimulus import between
from .ports import Ports


async def _trace(ports: Ports, operations: list[Any], cycle_limit: int) -> list[dict[str, Any]]:
    """Offer samples of class 1 without a gap, and note the outputs in every cycle."""
    trace, waiting = [], list(operations)
    while waiting:
        await ports.cycle(sample_valid=1, sample_payload={"operation": waiting[0], "label": 1})
        trace.append(
            {
                **ports["fetch"],
                **ports["marks"],
                "operation": ports["pacing_operation"],
                "reserve": ports["pacing_reserve"],
            }
        )
        if ports["sample_ready"]:
            waiting.pop(0)
        assert len(trace) < cycle_limit
    ports.set(sample_valid=0)
    return trace


@cocotb.test()
@cocotb.parametrize(attempt=range(6))
async def order_and_gaps(dut: Any, attempt: int) -> None:
    ports = await Ports.after_reset(dut, "sequencer")
    core = ports.core
    groups, planes, words = (
        between(ports.rng, 1, high) for high in (core.max_groups, core.max_planes, max_words(core))
    )
    ports.set(
        pacing_enable=1,
        pacing_has_room=1,
        last_group=groups - 1,
        last_word=words - 1,
        in_use={"last_plane": planes - 1},
    )
    operations = [Operation.LEARN, Operation.LEARN, Operation.PREDICT, Operation.PREDICT, Operation.VOTES]
    trace = await _trace(ports, operations, 5000)

    starts = [cycle for cycle, seen in enumerate(trace) if seen["starts_group"]]
    ends = [cycle for cycle, seen in enumerate(trace) if seen["ends_group"]]
    assert ends == [start + planes * words - 1 for start in starts]
    for start, (operation, group) in zip(starts, product(operations, range(groups)), strict=True):
        for cycle, (plane, word) in enumerate(product(reversed(range(planes)), range(words)), start):
            wanted = {"group": group, "plane": plane, "word": word, "label": 1, "operation": Operation(operation).value}
            assert wanted.items() | {("first_group", group == 0), ("starts_plane", word == 0)} <= trace[cycle].items()
    assert all(later - earlier >= core.rows_per_group for earlier, later in pairwise(starts))
    assert all(later - earlier >= MIN_PERIOD for earlier, later in pairwise(starts[::groups]))
    for cycle, (before, after) in enumerate(pairwise(trace), start=1):
        if before["operation"] != after["operation"]:
            assert not any(cycle - DRAIN_CYCLES <= end < cycle for end in ends)
    assert sum(seen["reserve"] for seen in trace) == 3
    await ports.until("pacing_idle", DRAIN_CYCLES + 2)


@cocotb.test()
@cocotb.parametrize(obstacle=["pacing_enable", "pacing_has_room", "pacing_stale"])
async def a_prediction_waits(dut: Any, obstacle: str) -> None:
    ports = await Ports.after_reset(dut, "sequencer")
    free = {"pacing_enable": 1, "pacing_has_room": 1, "pacing_stale": 0}
    ports.set(**free | {obstacle: not free[obstacle]}, sample_valid=1, sample_payload={"operation": Operation.PREDICT})
    for _ in range(30):
        await ports.cycle()
        assert not ports["marks"]["starts_group"] and not ports["pacing_reserve"] and not ports["sample_ready"]
    assert ports["pacing_needs_weights"] == (obstacle == "pacing_stale")
    await ports.cycle(pacing_enable=0)
    ports.set(**free)
    await ports.until("pacing_reserve", 5)
    await ports.until("sample_ready", 10)
