"""The proofs about a whole core: what each asserts, takes from an earlier one, and cuts.

Each is a k-induction by ABC over its assertions and the invariants that they need. The number of results is one
assertion from end to end. Their order and length follow from the checkers `ports`, `intake`, `pipeline` and `queue` in
a row: each starts at the signals where the one before it ends. docs/test-plan.md has the summary and the limits.
"""

import re
from dataclasses import dataclass
from functools import cache

from formal.core_package import core_package
from formal.sby import induction, read_sources, run_sby, search
from gibbs_hw import CoreSpec
from gibbs_hw.export import core_verilog
from gibbs_hw.gateware.lib.ram import WAKE_CYCLES

TOUR_CYCLES = 3000
# Each fault shows by then. Later the core weighs, and with cuts that is a search too wide to end.
FAULT_CYCLES = 680


def _core(features, perceptrons, classes, lanes, word_bits, margin_rule=False):
    sizes = {"max_features": features, "max_planes": 2, "max_perceptrons": perceptrons, "max_classes": classes}
    return CoreSpec(**sizes, lanes=lanes, votes_per_cycle=lanes, word_bits=word_bits, margin_rule=margin_rule)


CORES = {
    "least": _core(2, 2, 2, lanes=1, word_bits=2),
    "margin": _core(2, 2, 2, lanes=1, word_bits=2, margin_rule=True),
    # Planes of two beats.
    "long_samples": _core(64, 2, 2, lanes=1, word_bits=32),
    # Two beats of votes, and a choice of how many classes to use.
    "long_results": _core(2, 33, 3, lanes=32, word_bits=1),
}

# A cut signal takes any value in any cycle, so a proof with cuts covers all that the real core does, and more.
DATAPATH = (
    *(f"front_end.voter.{name}" for name in ("dot?", "dot??", "signs")),
    *(f"gibbs.refresh.{name}" for name in ("facts", "ratio.done", "ratio.quotient", "weights.shifts")),
    *("tally.*.read_data", "weighted_sum.weights.read_data", "margin.corrector.judge.hard", "decision.final_score"),
)
STREAMS = (*(f"front_end.sample_buffer.frames__{name}" for name in ("tvalid", "tdata", "tlast")), "results.has_room")


@dataclass(frozen=True)
class Proof:
    asserts: tuple[str, ...]
    """Checkers, by their names in core_harness.sv."""
    assumes: tuple[str, ...]
    """Checkers that an earlier proof asserts."""
    cuts: tuple[str, ...]
    depths: dict[str, int]
    """The induction's, for each core."""


PROOFS = {
    "frames": Proof(
        asserts=("intake", "pipeline", "control", "margin"),
        assumes=(),
        cuts=(*DATAPATH, *STREAMS),
        depths={"least": 17, "margin": 25, "long_samples": 24, "long_results": 22},
    ),
    "registers": Proof(
        asserts=("s_axi", "access"),
        assumes=("control", "pipeline"),
        cuts=(*DATAPATH, *STREAMS, "registers.access__reply"),
        depths={"least": 24, "margin": 24, "long_samples": 24, "long_results": 30},
    ),
    "results": Proof(
        asserts=("m_axis", "queue", "results", "ports"),
        assumes=("intake", "pipeline", "control", "s_axi", "access"),
        cuts=DATAPATH,
        depths={"least": 7, "margin": 7, "long_samples": 7, "long_results": 8},
    ),
}


@cache
def _checkers(core):
    return {"core_package.sv": core_package(CORES[core]), **read_sources("rules/*.sv", "core/*.sv")}


def _sources(core, fault):
    verilog = core_verilog(CORES[core])
    return {**_checkers(core), "gibbs_core.v": fault.planted_in(verilog) if fault else verilog}


def _all_but(patterns):
    return "t:$assert " + " ".join(f"c:{pattern} %d" for pattern in patterns)


def _script(top, sources, asserts, assumes, cuts):
    in_a_proof = [f"*{checker}.*" for proof in PROOFS.values() for checker in proof.asserts]
    return [
        f"read_slang --single-unit --top {top} {' '.join(sources)}",
        "chformal -lower",
        f"select -assert-none {_all_but([*in_a_proof, 'covers.*'])}",
        f"chformal -assert -remove {_all_but([*asserts, *assumes])}",
        *(f"chformal -assert2assume c:{pattern}" for pattern in assumes),
        *(["cutpoint " + " ".join(f"w:*dut.core.{signal}" for signal in cuts)] if cuts else []),
        # Drop whatever no assertion can see, and the spare bits of integers.
        "delete -output",
        "setattr -unset keep",
        "opt_clean",
        "wreduce -keepdc",
    ]


def prove(folder, proof, core="least", fault=None):
    sources = _sources(core, fault)
    asserts, assumes = ([f"{checker}.*" for checker in checkers] for checkers in (proof.asserts, proof.assumes))
    script = _script("core_harness", sources, asserts, assumes, proof.cuts)
    return run_sby(folder, sources, script, **induction(proof.depths[core]))


def tour(folder, asserts, assumes, cuts=(), core="least", fault=None):
    """Drive the core along the tour until one of these assertions fails."""
    sources = _sources(core, fault) | read_sources("tour/*.sv")
    # The wait for the RAM would only make every search that much deeper.
    sources["gibbs_core.v"], waits = re.subn(
        r"(initial ram_age = )\S+", rf"\g<1>{WAKE_CYCLES};", sources["gibbs_core.v"]
    )
    assert waits == 1
    script = _script("tour", sources, [asserts], [f"harness.{checker}.*" for checker in assumes], cuts)
    return run_sby(folder, sources, script, **search(FAULT_CYCLES if fault else TOUR_CYCLES))
