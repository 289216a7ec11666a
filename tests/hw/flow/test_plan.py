"""What `gibbs plan` says of cycles and memories is held to the design. `make bench` shows its LUTs beside synthesis."""

import re
from dataclasses import replace

import numpy as np
import pytest

from benches.stimulus import random_settings
from gibbs_hw import PRESETS, CoreSpec, Driver
from gibbs_hw.board.boards.reading import BOARDS
from gibbs_hw.flow.devices import DEVICES
from gibbs_hw.flow.estimate import banks, estimate, footprint
from gibbs_hw.flow.plan import plan, plan_for_rate
from gibbs_hw.frames import Opcode
from gibbs_hw.registers import Register
from gibbs_hw.timing import cycles_per_sample
from gibbs_ref import Settings, Tallies
from gibbs_sim.harness import HarnessLink
from small_cores import CAMERA_CORES, EVERY_CORE, SIGNAL_CORES, verilog_of

MNIST = Settings(features=784, perceptrons=1024, classes=10)


def steady_cycles(chip, opcode, classes=1):
    """The difference of two batches leaves out filling the pipeline, and one before them loading the filters."""
    spent = []
    for count in (2, 16, 32):
        samples = np.zeros((count, chip.settings.features), dtype=np.uint8)
        chip.cycles.clear()
        chip.learn(samples, np.arange(count) % classes) if opcode == Opcode.LEARN else chip.predict(samples)
        spent.append(chip.cycles[opcode])
    return (spent[2] - spent[1]) / 16


@pytest.mark.parametrize(
    "name", ["single", "odd", "even", "wide", "pictures", "stamps", "tremor", "drone", *CAMERA_CORES]
)
def test_cycles_are_those_of_the_simulated_core(name):
    rng = np.random.default_rng(0)
    with Driver(HarnessLink(verilog_of(name))) as chip:
        for _ in range(6 if name in SIGNAL_CORES else 25):
            settings = random_settings(chip.core, rng)
            chip.configure(settings)
            for opcode in (Opcode.LEARN, Opcode.PREDICT):
                planned = cycles_per_sample(chip.core, settings, predicting=opcode == Opcode.PREDICT)
                assert steady_cycles(chip, opcode) == planned, (settings, opcode)


@pytest.mark.parametrize("name", ["odd", "even", "wide", "pictures", "tremor", "gallery"])
@pytest.mark.parametrize("hard_share", [0, 1])
def test_the_margin_rules_cycles_are_those_of_the_simulated_core(name, hard_share):
    rng = np.random.default_rng(0)
    with Driver(HarnessLink(verilog_of(name))) as chip:
        for _ in range(3 if name in SIGNAL_CORES else 10):
            settings = replace(random_settings(chip.core, rng, "margin"), margin=255 * hard_share, beta=0)
            chip.configure(settings)
            if settings.convolution:
                chip.write_thresholds(np.zeros(settings.filters, dtype=int))
            # Either class 0 leads by more than no margin, or two classes take turns and neither ever leads.
            counters = np.zeros((settings.classes, settings.perceptrons), dtype=int)
            counters[0] = 1 - hard_share
            chip.write_tallies(Tallies.of_counters(counters, 0 * counters, np.ones(settings.classes), 0))
            if not chip.votes(np.zeros((1, settings.features), dtype=int)).any():
                continue
            planned = cycles_per_sample(chip.core, settings, predicting=False, hard_share=hard_share)
            assert steady_cycles(chip, Opcode.LEARN, classes=1 + hard_share) == planned, settings
        assert chip.samples[Opcode.LEARN] and bool(chip.link.read(Register.CORRECTED.address)[0]) == hard_share


@pytest.mark.parametrize("name", ["single", "odd", "deep", "pictures", "tremor", "drone", "speck", "gallery"])
def test_memories_are_those_of_the_verilog(name):
    """Beside them, there is only the storage of Amaranth's own FIFOs, which holds a few labels."""
    declared = re.findall(r"reg (?:\[(\d+):0\] )?(?!storage )\w+ \[(\d+):0\];", verilog_of(name))
    sizes = [(int(top_bit or 0) + 1, int(last) + 1) for top_bit, last in declared]
    assert sorted(sizes) == sorted((bank.width, bank.depth) for bank in banks(footprint(EVERY_CORE[name]).memories))


@pytest.mark.parametrize("name", ["single", "odd", "deep", "pictures", "tremor", "drone", "speck", "gallery"])
def test_multipliers_are_those_of_the_verilog(name):
    modules = [text for text in verilog_of(name).split("endmodule") if re.search(r"(?m)^[^/\n]*= .* \* ", text)]
    assert all(re.search(r"output .*\bproduct\b", text) for text in modules), "a product is outside a `Multiplier`"
    # An operand of one bit needs only an AND.
    cells = [text for text in modules if not re.search(r"input (wire )?(signed )?[ab],", text)]
    assert len(cells) == footprint(EVERY_CORE[name]).multipliers


@pytest.mark.parametrize("rate", [10, 3000, 40_000, 250_000, 700_000])
def test_a_rate_is_reached_with_no_lanes_to_spare(rate):
    chosen = plan_for_rate(PRESETS["dense"], MNIST, None, rate)
    assert chosen.problem is None
    assert chosen.samples_per_second >= rate
    core = chosen.core
    for lanes in range(core.votes_per_cycle, core.lanes, core.votes_per_cycle):
        assert plan(replace(core, lanes=lanes), MNIST, None).samples_per_second < rate
    least_bits = MNIST.features * MNIST.planes * MNIST.perceptrons * rate / 100e6
    # A very small array needs more RAM for its windows than the device has.
    assert core.xnor_bits_per_cycle <= max(1.25 * least_bits, 256)


def test_words_that_are_written_apart_share_no_byte_of_a_block():
    """Yosys takes 73 blocks. The 48 × 8192 tallies alone take 24, where their bits would fill 22."""
    sizes = {"max_features": 784, "max_planes": 1, "max_perceptrons": 2048, "max_classes": 10}
    core = CoreSpec(**sizes, lanes=8, word_bits=96, votes_per_cycle=2, margin_rule=False)
    assert estimate(core, DEVICES["ecp5-85f"].family).bram == 73


def test_sizes_that_are_given_stay():
    chosen = plan_for_rate(PRESETS["dense"], MNIST, DEVICES["ecp5-85f"], 50_000, word_bits=37)
    assert (chosen.core.word_bits, chosen.problem) == (37, None)


def test_a_rate_out_of_reach_gives_the_fastest_core_that_fits():
    board = BOARDS["ulx3s-85f"]
    best = plan_for_rate(PRESETS["dense"], MNIST, board, 1e9)
    assert best.problem == "no core of this capacity reaches 1,000,000,000 samples a second"
    assert best.used.within(board.device.capacity)
    assert best.samples_per_second >= plan(PRESETS["dense"], MNIST, board).samples_per_second
