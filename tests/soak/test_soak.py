"""The quick set of random trials. `make soak` runs many more."""

import pytest

from gibbs_hw import CoreError
from gibbs_hw.gateware.memory.layouts import word_bits
from gibbs_ref import ReferenceEngine
from gibbs_ref.rules.gibbs import plain
from soak import __main__ as soak
from soak.draws import random_design
from soak.expectation import MismatchError
from soak.host import build_host
from soak.quick_set import EVERY_TRIAL, RANDOM_SAMPLES, RANDOM_SEEDS
from soak.steps import deck
from soak.trial import run_trial


def trial(design, seed, samples):
    return run_trial(design, build_host(design.verilog()), seed, samples)


@pytest.mark.parametrize("name", EVERY_TRIAL)
def test_a_named_core_passes_every_kind_of_step(name):
    design, seed, samples = EVERY_TRIAL[name]
    done = trial(design, seed, samples)
    assert done["samples"] >= samples and done["bad frames"] and done["rounds of register accesses"]
    assert [step.__name__ for step in deck(design) if not done[step.__name__]] == []


@pytest.mark.parametrize("seed", RANDOM_SEEDS)
def test_a_random_core_equals_both_references(seed):
    done = trial(random_design(seed), seed, RANDOM_SAMPLES)
    assert done["samples"] >= RANDOM_SAMPLES and done["resets"]


def test_a_seed_repeats_its_trial():
    design = EVERY_TRIAL["odd"].design
    assert trial(design, 5, 500) == trial(design, 5, 500) != trial(design, 6, 500)


def test_the_random_cores_are_of_every_kind():
    designs = [random_design(seed) for seed in range(160)]
    assert len({design.core for design in designs}) == 160
    kinds = {(d.core.front_end.title, d.core.margin_rule, d.model is None) for d in designs}
    assert len(kinds) == 16 and not all(design.mailbox for design in designs)
    assert {design.core.votes_per_cycle for design in designs} == {1, 2, 4, 8, 16, 32}
    with_slots = [design.core for design in designs if design.core.max_memory]
    assert len({core.front_end.title for core in with_slots}) == 4
    assert {word_bits(core) for core in with_slots} == {16, 32, 64, 128}
    assert any(design.model and design.model.memory for design in designs)


def test_it_notices_when_the_two_references_differ(monkeypatch):
    monkeypatch.setattr(plain, "halve", lambda tally: tally // 2)
    with pytest.raises(MismatchError, match=r"plain has .*, and fast "):
        trial(*EVERY_TRIAL["odd"])


def test_a_failure_prints_its_seed_and_the_command_that_repeats_it(monkeypatch, capsys):
    # Both references are wrong in the same way, so only the hardware can tell.
    monkeypatch.setattr(plain, "halve", lambda tally: tally)
    monkeypatch.setattr(ReferenceEngine, "halve", lambda engine: engine.write_tallies(engine.read_tallies()))
    monkeypatch.setattr(soak, "in_parallel", map)
    monkeypatch.setattr("sys.argv", ["soak", "--seed=2", "--cores=1", "--samples=9000"])
    with pytest.raises(SystemExit, match="These seeds failed: 2"):
        soak.main()
    printed = capsys.readouterr().out
    assert ", and core " in printed and "seed 2, in the step" in printed
    assert "make soak SEED=2 CORES=1 SAMPLES=9000" in printed


def test_the_host_gives_up_on_a_core_that_is_slower_than_its_bound(monkeypatch):
    monkeypatch.setattr("soak.session.longest_wait", lambda core: 20)
    with pytest.raises(CoreError, match=r"in time|nothing moved"):
        trial(*EVERY_TRIAL["odd"])
