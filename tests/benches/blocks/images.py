"""An image's way through a convolutional core: `Geometry`, `ImageBuffer`, `Scanner` and `Pooling`."""

from itertools import pairwise, product
from typing import Any

import cocotb

from gibbs_hw.frames import Opcode, sample_frames
from gibbs_hw.gateware.front_ends.image.pooling import IMAGES
from gibbs_hw.gateware.front_ends.intake import SLOTS
from gibbs_hw.gateware.layouts import Operation
from gibbs_hw.register_map import write_limits
from gibbs_hw.registers import Error, Register
from gibbs_hw.rounding import ceil_div
from gibbs_hw.timing import longest_wait
from gibbs_ref import Convolution, InputError, Settings
from gibbs_ref.front_ends.image.settings import FILTER_STEP

from ..side_by_side import MIN_PERIOD
from ..stimulus import between, random_bits, random_samples, random_settings
from .filters import as_word
from .ports import Ports, in_use, valid_only
from .sample_buffer import send


async def _configured(dut: Any, block: str) -> tuple[Ports, Settings, Convolution]:
    ports = await Ports.after_reset(dut, block)
    settings = random_settings(ports.core, ports.rng)
    assert settings.convolution
    ports.set(in_use=in_use(settings))
    await ports.idle(3)
    return ports, settings, settings.convolution


@cocotb.test()
async def geometry(dut: Any) -> None:
    """It allows just what the reference does."""
    ports = await Ports.after_reset(dut, "geometry")
    core, limits, outcomes = ports.core, write_limits(ports.core), set()
    for _ in range(300):
        sizes = {
            name: between(ports.rng, *limits[Register[name.upper()]]) for name in ("height", "width", "patch", "grid")
        }
        filters = between(ports.rng, 2, 6) * FILTER_STEP // 2
        (possible,) = await ports.stream([{"settings": sizes | {"filters": filters}}], "possible", ports.block.latency)
        try:
            shape = Convolution(**sizes)
            pixels = shape.height * shape.width
            settings = Settings(features=pixels, planes=1, perceptrons=filters * shape.cells, convolution=shape)
            core.check_holds(settings)
        except InputError:
            assert not possible, (sizes, filters)
        else:
            assert possible and ports["geometry"] == in_use(settings)["geometry"]
            assert ports["last_perceptron"] == settings.perceptrons - 1
        outcomes.add(possible)
    assert outcomes == {0, 1}


@cocotb.test()
@cocotb.parametrize(attempt=range(6))
async def frames_become_patches(dut: Any, attempt: int) -> None:
    ports, settings, shape = await _configured(dut, "image_buffer")
    images = random_samples(settings, ports.rng, SLOTS)
    for label, image in enumerate(images):
        header, *body = sample_frames(settings, Opcode.LEARN, image[None], label)[0].tolist()
        for bad, error in [([header, *body[:-1]], Error.SHORT_FRAME), ([header, *body, 0], Error.LONG_FRAME)]:
            sending = cocotb.start_soon(send(ports, bad))
            await ports.until("errors", longest_wait(ports.core))
            assert ports["errors"] == error
            await sending
        await send(ports, [header, *body])
    await ports.idle(5)
    assert not ports["frames_tready"]
    for label, image in enumerate(images.reshape(SLOTS, shape.height, shape.width)):
        await ports.until("sample_valid", 5)
        assert ports["sample_payload"] == {"operation": Opcode.LEARN, "label": label}
        places = list(product(*map(range, shape.positions)))
        steps = [{"place": {"line": y + shape.patch - 1, "column": x}} for y, x in places]
        wanted = [as_word(ports.core, image[y : y + shape.patch, x : x + shape.patch], 0) for y, x in places]
        assert await ports.stream(steps, "patch", ports.block.latency) == wanted
        await ports.pulse(sample_ready=1)
    await ports.until("idle", 3)


@cocotb.test()
@cocotb.parametrize(attempt=range(8))
async def scanner(dut: Any, attempt: int) -> None:
    """Every position lies in the reference's cell, for each group."""
    ports, settings, shape = await _configured(dut, "scanner")
    core, rows_per_cell = ports.core, settings.filters // ports.core.votes_per_cycle
    ports.answer("wants_group", "has_group", 1, bool)
    ports.set(pacing_enable=1, sample_valid=1, sample_payload={"operation": Operation.LEARN, "label": 1})
    found, ends = [], []
    places: set[tuple[int, int]] = set()
    for cycle in range(longest_wait(core)):
        await ports.cycle()
        marks, place = ports["marks"], (ports["place"]["line"] - shape.patch + 1, ports["place"]["column"])
        places = {place} if marks["starts_cell"] else places | {place}
        if marks["ends_cell"]:
            found.append((places, marks["row"], marks["rows"], marks["label"]))
            ends.append(cycle)
        if marks["ends_sample"]:
            break
    down, across = (list(enumerate(shape.cells_along(positions))) for positions in shape.positions)
    cells = [
        {(y, x) for (y, i), (x, j) in product(down, across) if i * shape.grid + j == cell}
        for cell in range(shape.cells)
    ]
    assert found == [
        (members, cell * rows_per_cell + first, min(rows_per_cell - first, core.rows_per_group), 1)
        for first in range(0, rows_per_cell, core.rows_per_group)
        for cell, members in enumerate(cells)
    ]
    assert all(later - earlier >= core.rows_per_group for earlier, later in pairwise(ends))


@cocotb.test()
@cocotb.parametrize(attempt=range(4))
async def pooling(dut: Any, attempt: int) -> None:
    ports, settings, shape = await _configured(dut, "pooling")
    core, rows_per_cell = ports.core, settings.filters // ports.core.votes_per_cycle
    rows = range(shape.cells * rows_per_cell)
    images = [[random_bits(ports.rng, core.votes_per_cycle) for _ in rows] for _ in range(IMAGES)]
    steps: list[dict[str, Any]] = []
    for label, fires in enumerate(images):
        assert ports["has_room"]
        await ports.pulse(reserve=1)
        await ports.idle(2)
        for group, cell in product(range(ceil_div(rows_per_cell, core.rows_per_group)), range(shape.cells)):
            first = group * core.rows_per_group
            row, count = cell * rows_per_cell + first, min(rows_per_cell - first, core.rows_per_group)
            marks = {"ends_cell": 1, "ends_sample": row + count == len(rows), "row": row, "rows": count, "label": label}
            steps += [
                {"cell": 0 if n else marks, "fires": fires[row + n] if n < count else -1}
                for n in range(core.rows_per_group)
            ]
    assert not ports["has_room"]
    seen = await ports.stream(steps + [{"cell": 0}] * IMAGES * (len(rows) + MIN_PERIOD + 10), "votes", 0)
    assert valid_only(seen) == [
        {"valid": 1, "first": row == 0, "last": row == rows[-1], "row": row, "label": label, "fires": fires[row]}
        for label, fires in enumerate(images)
        for row in rows
    ]
    first, second = (cycle for cycle, votes in enumerate(seen) if votes["first"])
    assert second - first >= MIN_PERIOD and not ports["busy"]
