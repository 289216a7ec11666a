"""What the checkers must know of a core, as a SystemVerilog package: sizes, codes, layouts and state numbers."""

from amaranth import Fragment, Shape

from gibbs_hw import CoreSpec, GibbsCore
from gibbs_hw.frames import BEAT_BITS, Opcode
from gibbs_hw.gateware import layouts
from gibbs_hw.gateware.front_ends.dense.strings import plane_beats
from gibbs_hw.gateware.front_ends.intake import SLOTS, sample_tag
from gibbs_hw.gateware.host.results import FRAMES, RESULT_BEAT, queue_depth
from gibbs_hw.gateware.layouts import Operation
from gibbs_hw.gateware.lib.fixed import Exp
from gibbs_hw.gateware.rules.margin.corrector import SAMPLES
from gibbs_hw.registers import Register

MACHINES = ("axi_lite", "control", "sample_buffer", "sequencer", "state_port", "strings", "weigher")
# A read of WEIGHT is the longest access. These are its cycles outside the weighted sum.
ACCESS_OVERHEAD = 11


def _struct(name, layout):
    fields = "".join(f"logic [{Shape.cast(field.shape).width - 1}:0] {key}; " for key, field in reversed([*layout]))
    return f"typedef struct packed {{ {fields}}} {name}_t;"


def _timing(core, blocks):
    # Counted from the cycle in which a sample's slot is freed, which is the one after its last fetch.
    to_votes = blocks.sample_buffer.latency + blocks.array.latency + blocks.voter.latency - 1
    to_sums = to_votes + blocks.weighted_sum.latency
    return {
        "TO_VOTES": to_votes,
        "TO_SUMS": to_sums,
        "TO_SCORES": to_sums + blocks.decision.latency,
        "WRITE_LAG": blocks.sample_buffer.latency + (core.word_bits % BEAT_BITS != 0),
        "TERM_LAG": 2 + Exp.latency,
        "ACCESS_CYCLES": ACCESS_OVERHEAD + blocks.weighted_sum.latency + core.max_classes,
    }


def core_package(core: CoreSpec) -> str:
    numbers = {
        **{name.upper(): int(size) for name, size in vars(core).items()},
        **{"SLOTS": SLOTS, "FRAMES": FRAMES, "QUEUE_DEPTH": queue_depth(core), "CORRECTOR_SAMPLES": SAMPLES},
        "BODY_BEATS": core.max_planes * plane_beats(core),
        **{opcode.name: opcode.value for opcode in (*Opcode, Operation.PROBE_ZEROS, Operation.PROBE_ONES)},
        **{f"{register.name}_ADDRESS": register.address for register in Register},
    }
    design = Fragment.get(GibbsCore(core), None)
    _, module = design.origins
    numbers |= _timing(core, module.submodules)
    for block in MACHINES + ("corrector",) * core.margin_rule:
        states = design.find_generated(block, "fsm").encoding
        numbers |= {f"{block.upper()}_{state}": number for state, number in states.items()}
    structs = {
        **{"in_use": layouts.in_use(core), "tag": sample_tag(core), "fetch": layouts.fetch(core)},
        **{"vote_row": layouts.vote_row(core), "class_sum": layouts.class_sum(core), "beat": RESULT_BEAT},
    }
    lines = [
        *(f"localparam {name} = {value};" for name, value in numbers.items()),
        *(_struct(name, layout) for name, layout in structs.items()),
    ]
    return "\n    ".join(["package core_package;", *lines]) + "\nendpackage\n"
