"""The generator and the tables of `Strings`, against `gibbs_ref.strings`."""

from itertools import islice, product
from typing import Any

import cocotb

from gibbs_hw.frames import BEAT_BITS
from gibbs_hw.gateware.front_ends.dense.layouts import window_bits
from gibbs_hw.gateware.front_ends.dense.strings import s_memory, sign_memory
from gibbs_hw.rounding import ceil_div
from gibbs_hw.timing import longest_wait
from gibbs_ref.strings import STATE_FILL, strings, xoshiro128_plus
from gibbs_sim.in_cocotb.common import integer

from ..stimulus import random_bits, random_settings
from .ports import Ports, in_use


@cocotb.test()
async def generator(dut: Any) -> None:
    ports = await Ports.after_reset(dut, "generator")
    for seed in (0, 0xFFFFFFFF, random_bits(ports.rng, 32)):
        steps = [{"load": 1, "seed": seed}, *[{"load": 0}] * 99]
        outputs = await ports.stream(steps, "bits", ports.block.latency)
        wanted = [word >> 28 for word in islice(xoshiro128_plus(seed, *STATE_FILL), len(steps))]
        assert [integer(bits[name] for name in ("tie", "t", "s", "r")) for bits in outputs] == wanted


@cocotb.test()
async def generator_held(dut: Any) -> None:
    """The cycles in which it is not held show every output once."""
    ports = await Ports.after_reset(dut, "generator")
    await ports.pulse(load=1, seed=(seed := random_bits(ports.rng, 32)))
    holds = (ports.rng.random(100) < 0.5).tolist()
    outputs = await ports.stream([{"hold": hold} for hold in holds], "bits", 0)
    shown = [bits for bits, hold in zip(outputs, holds, strict=True) if not hold][ports.block.latency - 1 :]
    wanted = [word >> 28 for word in islice(xoshiro128_plus(seed, *STATE_FILL), len(shown))]
    assert [integer(bits[name] for name in ("tie", "t", "s", "r")) for bits in shown] == wanted


@cocotb.test()
async def tables(dut: Any) -> None:
    ports = await Ports.after_reset(dut, "strings")
    core = ports.core
    for _ in range(6):
        settings = random_settings(core, ports.rng)
        ports.set(seed=settings.seed, in_use=in_use(settings))
        await ports.pulse(start=1)
        await ports.until("done", longest_wait(core))
        words, groups = ceil_div(settings.features, core.word_bits), ceil_div(settings.perceptrons, core.lanes)
        assert (ports["last_word"], ports["last_group"]) == (words - 1, groups - 1)
        r, s, t, tie = strings(settings.seed, words * core.word_bits + groups * core.lanes + BEAT_BITS)

        places = list(product(range(words), range(groups)))
        fetches = [{"fetch": {"word": word, "group": group}} for word, group in places]
        assert await ports.stream(fetches, "window", ports.block.window_latency) == [
            integer(r[word * core.word_bits + group * core.lanes :][: window_bits(core)]) for word, group in places
        ]
        beats = range(ceil_div(settings.features, BEAT_BITS))
        assert await ports.stream([{"beat": beat} for beat in beats], "s", s_memory(core).latency) == [
            integer(s[beat * BEAT_BITS :][:BEAT_BITS]) for beat in beats
        ]
        width = core.votes_per_cycle
        rows = range(ceil_div(settings.perceptrons, width))
        assert await ports.stream([{"row": row} for row in rows], "signs", sign_memory(core).latency) == [
            {"t": integer(t[row * width :][:width]), "tie": integer(tie[row * width :][:width])} for row in rows
        ]
