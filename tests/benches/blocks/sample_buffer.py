"""`SampleBuffer`: frames and probes go in, and words come out."""

from itertools import product
from typing import Any

import cocotb
import numpy as np
from numpy.typing import NDArray

from gibbs_hw.frames import BEAT_BITS, Opcode, sample_frames
from gibbs_hw.gateware.front_ends.dense.layouts import max_words, plane_beats
from gibbs_hw.gateware.front_ends.dense.strings import s_memory
from gibbs_hw.gateware.front_ends.intake import SLOTS
from gibbs_hw.gateware.layouts import Operation
from gibbs_hw.registers import Error
from gibbs_hw.rounding import ceil_div
from gibbs_ref import Settings
from gibbs_sim.in_cocotb.common import integer

from ..stimulus import random_samples, random_settings
from .ports import Ports, in_use

_PATIENCE = 300


async def _configured(dut: Any) -> tuple[Ports, Settings, NDArray[np.int64]]:
    ports = await Ports.after_reset(dut, "sample_buffer")
    settings, core = random_settings(ports.core, ports.rng), ports.core
    s = ports.rng.integers(2, size=plane_beats(core) * BEAT_BITS)
    ports.answer("beat", "s", s_memory(core).latency, lambda beat: integer(s[beat * BEAT_BITS :][:BEAT_BITS]))
    ports.set(in_use=in_use(settings), last_word=ceil_div(settings.features, core.word_bits) - 1)
    return ports, settings, s


async def send(ports: Ports, frame: list[int]) -> None:
    for number, beat in enumerate(frame, start=1):
        await ports.idle(int(ports.rng.integers(3)))
        ports.set(frames_tvalid=1, frames_tdata=beat, frames_tlast=number == len(frame))
        await ports.until("frames_tready", _PATIENCE)
        ports.set(frames_tvalid=0, frames_tdata=~beat)


async def _take(ports: Ports, settings: Settings, s: NDArray[np.int64]) -> tuple[Any, list[int], list[int]]:
    """The oldest sample's tag and codes, and the padding of its planes."""
    await ports.until("sample_valid", _PATIENCE)
    width, tag = ports.core.word_bits, ports["sample_payload"]
    places = product(range(settings.planes), range(ceil_div(settings.features, width)))
    fetches = [{"fetch": {"plane": plane, "word": word}} for plane, word in places]
    words = await ports.stream(fetches, "word", ports.block.latency)
    await ports.pulse(sample_ready=1)
    planes = np.reshape([word >> bit & 1 for word in words for bit in range(width)], (settings.planes, -1))
    codes = [integer(planes[:, feature] ^ s[feature]) for feature in range(settings.features)]
    return tag, codes, planes[:, settings.features :].ravel().tolist()


@cocotb.test()
@cocotb.parametrize(attempt=range(6))
async def frames_and_probes_become_words(dut: Any, attempt: int) -> None:
    ports, settings, s = await _configured(dut)
    paddings = []
    samples = random_samples(settings, ports.rng, SLOTS)
    for label, frame in enumerate(sample_frames(settings, Opcode.LEARN, samples, np.arange(SLOTS))):
        await send(ports, frame.tolist())
        await ports.idle(label)
    for _ in range(max_words(ports.core) + 10):
        await ports.cycle()
        assert not ports["frames_tready"] and not ports["idle"]
    for label, sample in enumerate(samples):
        tag, codes, padding = await _take(ports, settings, s)
        assert (tag, codes) == ({"operation": Opcode.LEARN, "label": label}, sample.tolist())
        paddings.append(padding)

    await ports.cycle(hold=1)
    assert ports["idle"] and not ports["frames_tready"]
    for probe, code in [(Operation.PROBE_ZEROS, 0), (Operation.PROBE_ONES, (1 << settings.planes) - 1)]:
        ports.set(probe_valid=1, probe_payload=probe)
        await ports.until("probe_ready", _PATIENCE)
        ports.set(probe_valid=0)
        tag, codes, padding = await _take(ports, settings, s)
        assert (tag["operation"], codes) == (Operation(probe).value, [code] * settings.features)
        paddings.append(padding)
    assert all(padding == paddings[0] for padding in paddings)


@cocotb.test()
async def a_bad_frame_is_never_offered(dut: Any) -> None:
    ports, settings, _ = await _configured(dut)
    header, *body = sample_frames(settings, Opcode.VOTES, random_samples(settings, ports.rng, 1))[0].tolist()
    for frame, error in [
        ([header, *body[:-1]], Error.SHORT_FRAME),
        ([header, *body, 0], Error.LONG_FRAME),
        ([0, *body], Error.BAD_OPCODE),
        ([0xFFFF0000 | Opcode.LEARN, *body], Error.BAD_LABEL),
    ]:
        sending = cocotb.start_soon(send(ports, frame))
        await ports.until("errors", _PATIENCE)
        assert ports["errors"] == error
        await sending
        await ports.idle(20)
        assert ports["idle"] and not ports["sample_valid"] and not ports["errors"]
