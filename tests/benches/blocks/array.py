"""`Popcount`, `Array` and `Votes`: from words and weights to the reference's votes."""

from typing import Any

import cocotb
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from gibbs_hw.gateware.front_ends.dense.layouts import lane_sum_shape, max_words, window_bits
from gibbs_hw.gateware.front_ends.dense.strings import sign_memory
from gibbs_hw.gateware.layouts import Operation
from gibbs_hw.rounding import ceil_div
from gibbs_ref import ReferenceEngine
from gibbs_ref.strings import strings
from gibbs_sim.in_cocotb.common import integer

from ..stimulus import between, extreme_samples, random_samples, random_settings
from .ports import Ports, in_use, valid_only

Bits = NDArray[np.int64]


def _counts(word: Bits, window: Bits) -> Bits:
    """Each lane's carries and then the unequal pairs, from the matches and the identity in `popcount`."""
    odd = len(word) % 2
    inputs, weights = np.pad(word, (0, odd)), np.pad(sliding_window_view(window, len(word)), ((0, 0), (0, odd)))
    unequal = (inputs[::2] ^ inputs[1::2]).sum()
    constant = (weights[:, ::2] ^ weights[:, 1::2]).sum(axis=1)
    return np.append(((inputs == weights).sum(axis=1) + unequal - constant) // 2, unequal)


def _random_word(ports: Ports) -> tuple[Bits, Bits]:
    """A word and a window. Now and then one lane matches in every bit or in none, or all bits are alike."""
    rng, core = ports.rng, ports.core
    window = (rng.random(window_bits(core)) < rng.choice([0, 0.5, 0.5, 0.5, 1])).astype(np.int64)
    lane = window[rng.integers(core.lanes) :][: core.word_bits]
    words = [lane, 1 - lane, np.arange(core.word_bits) % 2, *rng.integers(2, size=(3, core.word_bits))]
    return words[rng.integers(len(words))], window


@cocotb.test()
async def popcount(dut: Any) -> None:
    ports = await Ports.after_reset(dut, "popcount")
    inputs = [_random_word(ports) for _ in range(200)]
    steps = [{"word": integer(word), "window": integer(window)} for word, window in inputs]
    wanted = np.array([_counts(word, window) for word, window in inputs])
    assert await ports.stream(steps, "carries", ports.block.latency) == wanted[:, :-1].tolist()
    assert await ports.stream(steps, "unequal", ports.block.latency) == wanted[:, -1].tolist()


@cocotb.test()
async def array(dut: Any) -> None:
    ports = await Ports.after_reset(dut, "array")
    core, rng = ports.core, ports.rng
    modulus = 1 << lane_sum_shape(core).width
    steps: list[dict[str, Any]] = []
    wanted = {}
    for _ in range(40):
        planes, words = between(rng, 1, core.max_planes), between(rng, 1, max_words(core))
        steps += [{"marks": 0}] * (max(core.rows_per_group - planes * words, 0) + int(rng.choice([0, 0, 2])))
        tag = {"first_group": int(rng.integers(2)), "label": int(rng.integers(core.max_classes))}
        total = np.zeros(core.lanes + 1, dtype=np.int64)
        for place in range(planes * words):
            word, window = _random_word(ports)
            total += _counts(word, window) << (planes - 1 - place // words)
            marks = {"starts_group": place == 0, "starts_plane": place % words == 0}
            marks["ends_group"] = place == planes * words - 1
            steps.append({"word": integer(word), "window": integer(window), "marks": marks | tag})
        for row, carries in enumerate((total[:-1] % modulus).reshape(core.rows_per_group, -1).tolist()):
            sums = {"starts_group": row == 0, "carries": carries, "unequal": total[-1] % (2 * modulus)}
            wanted[len(steps) - 1 + row] = sums | tag
    seen = await ports.stream(steps + [{"marks": 0}] * core.rows_per_group, "sums", ports.block.latency)
    assert {cycle: seen[cycle] for cycle in wanted} == wanted
    assert sum(sums["starts_group"] for sums in seen) == 40


@cocotb.test()
@cocotb.parametrize(attempt=range(6))
async def votes(dut: Any, attempt: int) -> None:
    ports = await Ports.after_reset(dut, "votes")
    core, settings = ports.core, random_settings(ports.core, ports.rng)
    width, lanes = core.votes_per_cycle, ceil_div(settings.perceptrons, core.lanes) * core.lanes
    r, s, t, tie = (bits.astype(np.int64) for bits in strings(settings.seed, lanes + settings.features))

    def signs(row: int) -> dict[str, int]:
        return {"t": integer(t[row * width :][:width]), "tie": integer(tie[row * width :][:width])}

    def rows_of(codes: NDArray[Any]) -> list[dict[str, Any]]:
        total = np.sum([_counts((codes >> b & 1) ^ s[: len(codes)], r[:-1]) << b for b in range(settings.planes)], 0)
        return [
            {"starts_group": first % core.lanes == 0, "first_group": first < core.lanes, "label": 1}
            | {"carries": total[first : first + width].tolist(), "unequal": total[-1]}
            for first in range(0, lanes, width)
        ]

    async def run(operation: Any, samples: Any) -> list[dict[str, Any]]:
        await ports.cycle(operation=operation)
        steps = [{"sums": row} for codes in samples for row in rows_of(codes)]
        seen = await ports.stream(steps, "votes", ports.block.latency)
        await ports.idle(2)
        return seen

    ports.answer("row", "signs", sign_memory(core).latency, signs)
    ports.set(in_use=in_use(settings))
    for probe, code in [(Operation.PROBE_ZEROS, 0), (Operation.PROBE_ONES, -1)]:
        assert not valid_only(await run(probe, [np.full(settings.features, code)]))

    reference = ReferenceEngine()
    reference.configure(settings)
    samples = np.concatenate([extreme_samples(settings), random_samples(settings, ports.rng, 10)])
    seen, rows = await run(Operation.VOTES, samples), ceil_div(settings.perceptrons, width)
    assert seen[0]["valid"]
    assert valid_only(seen) == [
        {"valid": 1, "first": row == 0, "last": row == rows - 1, "row": row, "label": 1}
        | {"fires": integer(fired[row * width :][:width])}
        for fired in reference.votes(samples)
        for row in range(rows)
    ]
