"""Faults that similar tools have had, ruled out in whole cores under both rules and with both kinds of perceptron.

Expected values are literals or independent formulas where the reference and the core could agree on a wrong one.
"""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from amaranth import Fragment
from amaranth.hdl._ir import build_netlist

from gibbs_cli.main import main
from gibbs_hw import CoreError, Driver, GibbsCore
from gibbs_hw.export import core_verilog
from gibbs_hw.frames import Opcode, sample_frames
from gibbs_hw.link import RefusedError
from gibbs_hw.registers import Error, Register, Status, reset_settings
from gibbs_hw.timing import longest_wait
from gibbs_hw.verilog import named_ports
from gibbs_ref import Convolution, Settings, Tallies, TallyOverflowError
from gibbs_ref.strings import patterns, sign_matrix, strings
from gibbs_sim import engines
from gibbs_sim.benches.stimulus import random_samples
from gibbs_sim.harness import HarnessLink
from gibbs_sim.verilator import find_verilator
from lockstep import assert_same_answers, loaded_reference
from small_cores import EVERY_CORE, core_options, verilog_of
from soc.tools import need_programs, run

FULL = 2**24 - 1
INTERFACE = (Path(__file__).parents[2] / "docs/interface.md").read_text(encoding="utf-8")
each_rule = pytest.mark.parametrize("rule", ["gibbs", "margin"])
each_kind = pytest.mark.parametrize("name", ["odd", "stamps"])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def chip(name):
    with Driver(HarnessLink(verilog_of(name))) as driver:
        yield driver


def for_images(height, width, patch, grid=1, **settings):
    shape = Convolution(height=height, width=width, patch=patch, grid=grid)
    return Settings(features=height * width, planes=1, perceptrons=16 * grid**2, convolution=shape, **settings)


def start(chip, settings=None, **changes):
    """Configure the chip, and return a reference beside it. Filters get thresholds at which some fire."""
    settings = replace(settings or reset_settings(chip.core), **changes)
    reference = loaded_reference(settings)
    chip.configure(settings)
    if shape := settings.convolution:
        for engine in (chip, reference):
            engine.write_thresholds([shape.patch**2 * 3 // 4] * settings.filters)
    return reference


def send(chip, frame, reply_beats=0):
    return chip.link.exchange(np.array([frame], np.uint32), reply_beats, longest_wait(chip.core))[0].tolist()


def post(chip, frame):
    """Send a frame through the mailbox."""
    for number, beat in enumerate(frame, start=1):
        chip.link.wait_until_clear(Register.STATUS.address, Status.SENDING.value, longest_wait(chip.core))
        write(chip, Register.SEND_LAST if number == len(frame) else Register.SEND, beat)


def read(chip, register):
    return int(chip.link.read(register.address)[0])


def write(chip, register, value):
    chip.link.write(register.address, np.array([value], np.uint32))


def take_errors(chip):
    chip.link.wait_until_clear(Register.STATUS.address, (Status.BUSY | Status.SENDING).value, longest_wait(chip.core))
    write(chip, Register.ERRORS, errors := read(chip, Register.ERRORS))
    return errors


def mixed_sample(chip, rng):
    """A batch of one sample, on which some perceptrons fire and some do not, and its votes."""
    samples = random_samples(chip.settings, rng, 1)
    fired = chip.votes(samples)[0].astype(int)
    assert set(fired) == {0, 1}
    return samples, fired


def write_counters(chip, by_class, *, count=1, snapshots=0):
    counters = np.array(by_class)[:, None].repeat(chip.settings.perceptrons, axis=1)
    chip.write_tallies(Tallies.of_counters(counters, snapshots * counters, np.full(len(by_class), count), snapshots))


# ---- Limits


@each_kind
def test_tallies_reach_their_limit_and_the_next_sample_is_dropped(chip, rng):
    start(chip)
    sample, fired = mixed_sample(chip, rng)
    chip.write_tallies(Tallies(np.full((3, len(fired)), FULL - 1), np.full(3, FULL - 1)))
    with pytest.raises(TallyOverflowError, match="after 1 samples"):
        chip.learn(sample.repeat(2, axis=0), [2, 2])
    assert chip.read_counts().tolist() == [FULL - 1, FULL - 1, FULL]
    assert chip.read_tallies().fires[2].tolist() == (FULL - 1 + fired).tolist()
    chip.halve()
    assert chip.read_tallies().fires[2].tolist() == (2**23 - 1 + fired).tolist()


@each_kind
def test_counters_sums_and_counts_stop_at_their_limits(chip, rng):
    start(chip, rule="margin", beta=0, margin=255)
    sample, fired = mixed_sample(chip, rng)
    # One perceptron that fires is a step from its limits. The others keep the sample hard.
    first = np.arange(len(fired)) == fired.argmax()
    counters = np.where(first, [[126], [-126], [-127]], [[-50], [50], [-127]])
    chip.write_tallies(Tallies.of_counters(counters, 0 * counters, np.full(3, FULL - 1), 0))
    for _ in range(3):
        chip.learn(sample, [0])
        tallies = chip.read_tallies()
        assert (tallies.counters[:, first].ravel().tolist(), tallies.counts[0]) == ([127, -127, -127], FULL)
    assert read(chip, Register.CORRECTED) == 3 and not tallies.sums.any()

    write_counters(chip, [127, -127, 0], snapshots=254)
    chip.snapshot()
    write(chip, Register.COMMAND, 5)
    assert take_errors(chip) == Error.UNSUITED
    assert chip.read_tallies().sums[:, -1].tolist() == [32385, -32385, 0]
    chip.average()
    assert chip.read_tallies().counters[:, -1].tolist() == [127, -127, 0]


@pytest.mark.parametrize("name", ["stamps"])
@pytest.mark.parametrize(("weight", "score"), [(128, 2**30), (255, 2**30 - 16384)])
def test_a_unanimous_vote_scores_one(chip, weight, score):
    """The reciprocal of 64 × 255 is rounded down to 16 bits, and that of 64 × 128 is exact."""
    start(chip, for_images(3, 5, 2, grid=2, classes=3))
    chip.write_tallies(Tallies(np.zeros((3, 64), int), np.array([1, 0, 1])))
    chip.write_weights(np.full((3, 64), weight))
    # On a chequerboard each cell sees a patch and its opposite, so every filter matches two pixels or more.
    image = [np.arange(15) % 2]
    for threshold, sign in [(1, 1), (4, -1)]:
        chip.write_thresholds([threshold] * 16)
        assert chip.predict(image).scores.tolist() == [[sign * score, -(2**31), sign * score]]


@pytest.mark.parametrize("name", ["even", "wide"])
def test_the_heaviest_dense_weights_add_up_exactly(chip, rng):
    start(chip, rule="margin", beta=1, classes=2)
    write_counters(chip, [127, -127])
    samples = random_samples(chip.settings, rng, 200)
    assert chip.predict(samples).scores.tolist() == np.outer(chip.votes(samples).sum(axis=1), [255, -255]).tolist()


@pytest.mark.parametrize(("name", "patch"), [("stamps", 1), ("stamps", 2), ("pictures", 4), ("pictures", 7)])
def test_a_filter_counts_all_of_its_patch_or_none(chip, patch):
    pixels = patch**2
    chip.configure(for_images(patch, patch, patch))
    own = patterns(0, 8, patch).reshape(8, pixels).astype(int)
    for threshold, fires in [(0, True), (pixels - 1, True), (pixels, False)]:
        chip.write_thresholds([threshold] * 16)
        for images, wanted in [(own, [fires, False]), (1 - own, [False, fires])]:
            assert chip.votes(images).reshape(8, 8, 2)[range(8), range(8)].tolist() == [wanted] * 8


# ---- Small integer types


@each_rule
@pytest.mark.parametrize(("name", "dtype"), [("odd", np.uint8), ("stamps", np.int8)])
def test_the_driver_widens_small_integers(chip, dtype, rule, rng):
    reference = start(chip, rule=rule)
    samples, classes = random_samples(chip.settings, rng, 300), np.repeat([2, 1], [290, 10])
    chip.learn(samples.astype(dtype), classes.astype(dtype))
    reference.learn(samples.astype(np.int64), classes)
    assert chip.read_counts().tolist() == [0, 10, 290]
    assert_same_answers(chip, reference, samples[:2].astype(dtype))


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.uint16, np.int16, np.uint64])
def test_a_frame_keeps_a_class_of_any_integer_type(dtype):
    settings, codes = Settings(features=1, planes=1, classes=6), np.ones((1, 1), np.uint8)
    for classes in (np.array([5], dtype), dtype(5)):
        assert sample_frames(settings, Opcode.LEARN, codes, classes).tolist() == [[0x00050001, 1]]


# ---- Ties


@pytest.mark.parametrize("name", ["odd", "narrow", "even", "wide"])
def test_a_zero_sum_takes_the_tie_bit(chip):
    chip.configure(Settings(features=2, planes=1, perceptrons=15))
    # From the pinned strings of seed 0: the two weights of these perceptrons differ, and these are their tie bits.
    tied, ties = [0, 3, 4, 7, 8, 9, 10, 11, 12], [0, 0, 0, 0, 1, 1, 0, 0, 0]
    assert chip.votes([[0, 0], [1, 1]])[:, tied].tolist() == [ties, ties]


@each_kind
def test_a_gibbs_vote_of_zero_goes_to_class_0(chip, rng):
    start(chip, classes=2)
    sample, fired = mixed_sample(chip, rng)
    chip.learn(sample.repeat(2, axis=0), [0, 1])
    weights = np.zeros((2, len(fired)), int)
    weights[:, [fired.argmin(), fired.argmax()]] = 200
    chip.write_weights(weights)
    prediction = chip.predict(sample)
    assert (prediction.scores.tolist(), prediction.classes.tolist()) == ([[0, 0]], [0])


@each_kind
@pytest.mark.parametrize(("counters", "winner"), [([0, 0, 0], 0), ([-3, -2, -2], 1), ([4, 1, 4], 0)])
def test_the_lower_class_wins_a_tie_under_the_margin_rule(chip, counters, winner, rng):
    start(chip, rule="margin", beta=0)
    sample, fired = mixed_sample(chip, rng)
    write_counters(chip, counters)
    prediction = chip.predict(sample)
    assert (prediction.scores[0].tolist(), prediction.classes[0]) == ([k * fired.sum() for k in counters], winner)


@each_kind
def test_a_lead_of_zero_is_hard_and_the_lower_rival_is_corrected(chip, rng):
    start(chip, rule="margin", beta=0, margin=0)
    sample, fired = mixed_sample(chip, rng)
    chip.learn(sample.repeat(2, axis=0), [1, 1])
    assert chip.read_tallies().counters.tolist() == np.outer([-1, 1, 0], fired).tolist()


# ---- Padding and byte order


def with_ones_in_the_padding(frames, bits):
    """`bits` are in use in each plane or line."""
    body = frames[:, 1:].reshape(len(frames), -1, -(-bits // 32)).copy()
    body[:, :, -1] |= 0xFFFFFFFF << ((bits - 1) % 32 + 1) & 0xFFFFFFFF
    return np.column_stack([frames[:, 0], body.reshape(len(frames), -1)])


def check_padding_is_ignored(chip, reference, samples, bits, fired):
    def exchange(opcode, classes, reply_beats):
        frames = with_ones_in_the_padding(sample_frames(chip.settings, opcode, samples, classes), bits)
        return chip.link.exchange(frames, reply_beats, longest_wait(chip.core))

    # The unused half of the header is padding too, and the result's spare bits must be zero.
    assert exchange(Opcode.VOTES, 0xFFFF, 1).ravel().tolist() == (fired @ 2 ** np.arange(fired.shape[1])).tolist()
    exchange(Opcode.LEARN, classes := np.arange(len(samples)) % 2, 0)
    reference.learn(samples, classes)
    assert np.array_equal(exchange(Opcode.PREDICT, 0xFFFF, 3).view(np.int32)[:, :2], reference.predict(samples).scores)
    assert take_errors(chip) == 0


@each_rule
@pytest.mark.parametrize("name", ["odd", "even", "wide"])
def test_ones_in_the_padding_of_a_plane_are_ignored(chip, rule, rng):
    word = chip.core.word_bits
    for features in {1, 31, 32, 33, word - 1, word, word + 1}:
        reference = start(chip, Settings(features=features, planes=2, perceptrons=13, rule=rule))
        samples = random_samples(chip.settings, rng, 20)
        dots = (2 * samples.astype(int) - 3) @ sign_matrix(0, 13, features).T
        check_padding_is_ignored(chip, reference, samples, features, np.where(dots == 0, strings(0, 13).tie, dots > 0))


@each_rule
@pytest.mark.parametrize("name", ["pictures"])
@pytest.mark.parametrize(("width", "patch"), [(1, 1), (31, 6), (32, 6), (33, 7)])
def test_ones_in_the_padding_of_a_line_are_ignored(chip, width, patch, rule, rng):
    reference = start(chip, for_images(patch, width, patch, rule=rule))
    images = random_samples(chip.settings, rng, 20)
    windows = np.lib.stride_tricks.sliding_window_view(images.reshape(20, patch, width), patch, axis=2)
    matches = (windows.transpose(0, 2, 1, 3)[:, :, None] == patterns(0, 8, patch)).sum(axis=(3, 4))
    best = np.stack([matches.max(axis=1), patch**2 - matches.min(axis=1)], axis=2).reshape(20, 16)
    threshold = min(int(np.median(best)), patch**2 - 1)
    for engine in (chip, reference):
        engine.write_thresholds([threshold] * 16)
    check_padding_is_ignored(chip, reference, images, width, best > threshold)


@pytest.mark.parametrize("name", ["even"])
def test_the_documented_frame_byte_for_byte(chip):
    documented = bytes.fromhex(" ".join(re.findall(r"\| `((?:\w\w ){3}\w\w)` \| [01] \|", INTERFACE)))
    assert documented.hex(" ") == "01 00 05 00 05 00 00 00 06 00 00 00"
    chip.configure(settings := Settings(features=3, planes=2, perceptrons=64, classes=6))
    assert sample_frames(settings, Opcode.LEARN, np.array([[1, 2, 3]], np.uint8), 5).tobytes() == documented
    send(chip, np.frombuffer(documented, "<u4"))
    assert take_errors(chip) == 0 and chip.read_counts().tolist() == [0, 0, 0, 0, 0, 1]
    assert chip.read_tallies().fires[5].tolist() == (sign_matrix(0, 64, 3) @ [-1, 1, 3] > 0).tolist()


# ---- Tables of exp and sinh


@pytest.mark.parametrize("name", ["even", "stamps"])
@pytest.mark.parametrize("beta", [1, 6, 17, 70, 300, 65535])
def test_weights_fall_with_the_loss_and_never_wrap(chip, beta):
    """From β = 17 on, the highest losses pass the exp unit's range."""
    start(chip, classes=2, beta=beta)
    wrong = np.arange(64) ** 2
    chip.write_tallies(Tallies(np.array([wrong, 4096 - wrong]), np.array([4096, 4096])))
    weights = chip.read_weights()[1]
    assert np.abs(weights - 255 * np.exp(-beta * wrong / 4096)).max() < 1
    assert np.diff(weights).max() <= 0


@pytest.mark.parametrize("name", ["even"])
@pytest.mark.parametrize("beta", [1 / 1024, 1 / 64, 1 / 16])
def test_every_counter_weighs_its_sinh(chip, beta):
    start(chip, rule="margin", classes=4, beta=beta)
    counters = np.arange(-128, 128).clip(-127).reshape(4, 64)
    chip.write_tallies(Tallies.of_counters(counters, 0 * counters, np.ones(4), 0))
    weights = chip.read_weights()
    assert np.abs(weights - (np.sinh(beta * counters) / beta).clip(-255, 255)).max() < 2
    assert np.diff(weights.ravel()).min() >= 0


# ---- Framing, stalls and the bus


@each_kind
@each_rule
@pytest.mark.parametrize("way", [send, post], ids=["streams", "mailbox"])
def test_a_frame_of_any_wrong_length_is_dropped_and_the_next_is_learned(chip, rule, way, rng):
    reference = start(chip, rule=rule)
    write(chip, Register.MAILBOX, way is post)
    for opcode in [Opcode.LEARN, Opcode.PREDICT, Opcode.VOTES] + [Opcode.RELEARN] * (rule == "margin"):
        two_frames = sample_frames(chip.settings, opcode, random_samples(chip.settings, rng, 2), 1).ravel()
        whole = len(two_frames) // 2
        for length in {*range(1, 2 * whole + 1)} - {whole}:
            sample, label = random_samples(chip.settings, rng, 1), length % 3
            way(chip, two_frames[:length])
            way(chip, sample_frames(chip.settings, Opcode.LEARN, sample, label)[0])
            reference.learn(sample, [label])
            assert take_errors(chip) == (Error.SHORT_FRAME if length < whole else Error.LONG_FRAME)
    assert not read(chip, Register.STATUS) & Status.RESULT
    write(chip, Register.MAILBOX, 0)
    assert_same_answers(chip, reference, sample)


@pytest.mark.parametrize("name", ["stamps"])
def test_a_survey_frame_of_the_wrong_length_moves_no_threshold(chip, rng):
    chip.configure(settings := for_images(3, 3, 2, grid=2))
    reference, images = loaded_reference(settings), random_samples(settings, rng, 2)
    for _ in range(6):
        for frame in sample_frames(settings, Opcode.SURVEY, images):
            for beats in ([5, 0, 0], [5, 0, 0, 0, 0], frame):
                send(chip, beats)
        write(chip, Register.COMMAND, 7)
        assert take_errors(chip) == Error.SHORT_FRAME | Error.LONG_FRAME
    reference.calibrate(images)
    assert chip.read_thresholds().tolist() == reference.read_thresholds().tolist()


@each_kind
@each_rule
def test_results_wait_unharmed_while_input_keeps_coming(chip, rule, rng):
    reference = start(chip, rule=rule)
    samples = random_samples(chip.settings, rng, 20)
    for engine in (chip, reference):
        engine.learn(samples, np.arange(20) % 3)
    taken = 0
    # While it expects no reply, the harness holds the output's ready low.
    with pytest.raises(CoreError, match="in time"):
        for frame in sample_frames(chip.settings, Opcode.PREDICT, samples):
            send(chip, frame)
            taken += 1
    results = chip.link.exchange(np.zeros((taken, 0), np.uint32), 4, longest_wait(chip.core)).view(np.int32)
    wanted = reference.predict(samples[:taken])
    assert len(np.unique(wanted.scores, axis=0)) == taken > 4
    assert results.tolist() == np.column_stack([wanted.scores, wanted.classes]).tolist()
    assert (take_errors(chip), read(chip, Register.STATUS)) == (0, 0)


@pytest.mark.parametrize(
    ("name", "lacks"),
    [("single", {"margin rule", "convolutional"}), ("odd", {"convolutional"}), ("stamps", set())],
    ids=["single", "odd", "stamps"],
)
def test_every_address_answers_and_all_but_the_documented_ones_refuse(chip, lacks):
    def is_refused(access, *arguments):
        try:
            access(*arguments)
        except RefusedError:
            return True
        return False

    chip.configure(reset_settings(chip.core))
    rows = re.findall(r"^\| (0x\w+) \| `\w+` \| [^|]+ \| ([^|]*) \| .* \|$", INTERFACE, re.MULTILINE)
    documented = {int(address, 16) for address, part in rows if part not in lacks}
    unmapped = {address for address in range(0, 4096, 4) if is_refused(chip.link.read, address)}
    # RECEIVE is refused while it has no beat.
    assert unmapped == {*range(0, 4096, 4)} - documented | {0xB0}
    assert all(is_refused(chip.link.write, address, np.ones(1, np.uint32)) for address in unmapped)
    assert take_errors(chip) == Error.REFUSED


@each_kind
def test_no_output_depends_on_an_input_in_the_same_cycle(name):
    """Such a path could close a loop through the user's logic."""
    core = GibbsCore(EVERY_CORE[name])
    netlist = build_netlist(Fragment.get(core, None), [(port, value, None) for port, value, _ in named_ports(core)])
    top = netlist.cells[0]
    waiting, reached = [net for value in top.ports_o.values() for net in value], set()
    while waiting:
        if not (net := waiting.pop()).is_const and net not in reached:
            reached.add(net)
            waiting += [source for source, _ in netlist.cells[net.cell].comb_edges_to(net.bit)]
    # Every path back from an output ends at a register, and so at the clock.
    bits = {net.bit for net in reached if netlist.cells[net.cell] is top}
    assert [port for port, (first, width) in top.ports_i.items() if bits & {*range(first, first + width)}] == ["clk"]


# ---- One word of RAM, again and again


@pytest.mark.parametrize("name", ["odd", "wide", "stamps", "pictures"])
@pytest.mark.parametrize(("rule", "wanted"), [("gibbs", [0, 100]), ("margin", [-100, 100])])
def test_the_shortest_samples_back_to_back_lose_no_update(chip, rule, wanted):
    smallest = for_images(1, 1, 1) if chip.core.convolutional else Settings(features=1, planes=1, perceptrons=1)
    start(chip, smallest, rule=rule, beta=0, margin=255)
    code = int(chip.votes([[1]])[0, 0])
    fired = chip.votes([[code]])[0].astype(int)
    if rule == "margin":
        # From far behind, so that every sample is hard.
        write_counters(chip, [110, -110])
    before = chip.read_tallies().counters.astype(int)
    chip.learn([[code]] * 100, [1] * 100)
    assert fired[0] and (chip.read_tallies().counters - before).tolist() == np.outer(wanted, fired).tolist()


# ---- The Verilog in stricter tools


def test_a_dense_and_a_convolutional_export_compile_together_as_verilog_2005(tmp_path):
    """Both have one lane and one plane, and the dense one has one perceptron."""
    need_programs("iverilog")
    exports = {"first.v": verilog_of("stamps"), "second.v": core_verilog(EVERY_CORE["single"], "gibbs")}
    for file, verilog in exports.items():
        assert not re.search(r"\[-1:0\]|\b0'[hbd]|\{ *\}", verilog)
        (tmp_path / file).write_text(verilog)
    (tmp_path / "both.v").write_text("module both; gibbs_core a(); gibbs b(); endmodule\n")
    assert run("iverilog", "-g2005", "-o", "both", "both.v", *exports, cwd=tmp_path) == ""
    strict = ["--lint-only", "--default-language", "1364-2005", "-Wno-lint", "-Wno-style", "-Werror-MODDUP"]
    finished = find_verilator().run(*strict, "both.v", *exports, cwd=tmp_path)
    assert finished.returncode == 0, finished.stderr


# ---- Exit statuses


def with_a_flipped_bit(register):
    """A simulated core, behind a bus that changes the last word of each read of `register`."""

    class FaultyLink(HarnessLink):
        def read(self, address, count=1):
            values = super().read(address, count)
            values[-1] ^= address == register.address
            return values

    return FaultyLink


@pytest.mark.parametrize(
    ("name", "register", "stage"),
    [("odd", Register.WEIGHT, "weight"), ("stamps", Register.THRESHOLD, "threshold")],
)
def test_compare_fails_under_the_margin_rule_too(name, register, stage, rng, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(engines, "core_verilog", lambda core: verilog_of(name))
    monkeypatch.setitem(engines.SIMULATORS, "verilator", with_a_flipped_bit(register))
    np.savez(data := tmp_path / "data.npz", X=rng.random((12, 4, 4)), y=np.arange(12) % 2)
    options = ["--rule=margin", "--margin=2", "--epochs=1", "--encoder=threshold", *core_options(name), "--json"]
    assert main(["compare", str(data), *map(str, options)]) == 1
    assert json.loads(capsys.readouterr().out)["first_mismatch"]["stage"] == stage


def test_the_demo_fails_if_only_its_last_simulation_does(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(engines, "core_verilog", lambda core: verilog_of("even"))
    monkeypatch.setitem(engines.SIMULATORS, "cocotb", with_a_flipped_bit(Register.WEIGHT))
    # The files are another test's subject, and take seconds.
    monkeypatch.setattr("gibbs_hw.export.export_core", lambda *_, force: [])
    monkeypatch.setattr("gibbs_cli.plots.draw_profile", lambda *_: None)
    options = ["--perceptrons=16", "--limit=30", "--margin=2", "--epochs=1", "--encoder=planes", *core_options("even")]
    assert main(["demo", "-o", str(tmp_path), *map(str, options), "--json"]) == 1
    facts = json.loads(capsys.readouterr().out)
    assert facts["mismatches"] == facts["cocotb_mismatches"] == 1
