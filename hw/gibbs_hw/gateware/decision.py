"""Scores from the weighted sums, and the class that wins."""

from typing import Any

from amaranth import Module, Mux, Shape, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from gibbs_ref import spec

from ..spec import CoreSpec
from . import layouts
from .host.results import RESULT_BEAT
from .lib.fixed import RATIO, Scale, ratio_steps
from .lib.pipeline import delayed, registered
from .lib.ram import Ram, ram_latency
from .rules.gibbs.weights import class_facts


def norm_write(core: CoreSpec) -> data.StructLayout:
    """A class's Z, the sum of all its weights, and 1 / Z."""
    return data.StructLayout(
        {"valid": 1, "label": layouts.class_shape(core), "z": layouts.weight_sum_shape(core), "reciprocal": RATIO}
    )


def decision_latency(core: CoreSpec) -> int:
    return ram_latency(core.max_classes) + Scale.latency + 4


class Decision(wiring.Component):
    """Takes a class's sum a cycle, and gives its score as a `result` beat `latency` cycles later.

    The winner follows the last class in use, so a sample's sums must start `max_classes` + 1 cycles after the
    previous one's. The lower class wins a tie. Under the margin rule, the score is the sum itself.
    """

    def __init__(self, core: CoreSpec) -> None:
        self._core = core
        self.latency = decision_latency(core)
        super().__init__(
            {
                "norm": In(norm_write(core)),
                "facts": In(class_facts(core)),
                "in_use": In(layouts.in_use(core)),
                "sums": In(layouts.class_sum(core)),
                "result": Out(RESULT_BEAT),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        core, sums = self._core, self.sums
        m.submodules.norms = norms = Ram(
            data.StructLayout({"z": layouts.weight_sum_shape(core), "reciprocal": RATIO}), core.max_classes
        )
        balance_bits = Shape.cast(layouts.weight_sum_shape(core)).width + 1
        m.submodules.scale = scale = Scale(
            signed(balance_bits),
            signed(spec.SCORE_BITS),
            steps=ratio_steps((1, 1), (1, core.max_perceptrons * spec.WEIGHT_MAX)),
            extra_fraction_bits=spec.SCORE_FRACTION_BITS,
        )

        balance = registered(m, delayed(m, sums.total, norms.latency).shift_left(1) - norms.read_data.z, "balance")
        mirrored = delayed(m, self.facts.paper_rule & (sums.label == 0), norms.latency + 1)
        m.d.comb += [
            norms.write_enable.eq(self.norm.valid),
            norms.write_address.eq(self.norm.label),
            norms.write_data.z.eq(self.norm.z),
            norms.write_data.reciprocal.eq(self.norm.reciprocal),
            norms.read_address.eq(sums.label),
            scale.value.eq(registered(m, Mux(mirrored, -balance, balance)[:balance_bits])),
            scale.factor.eq(delayed(m, norms.read_data.reciprocal, 2)),
        ]

        to_score = norms.latency + 2 + scale.latency + 1
        seen = delayed(m, self.facts.seen.bit_select(sums.label, 1), to_score - 1)
        scaled = scale.result
        if core.margin_rule:
            scaled = Mux(self.in_use.margin_rule, delayed(m, sums.total, to_score - 1), scaled)
        score = registered(m, Mux(seen, scaled, spec.UNSEEN_SCORE), "score")
        label = delayed(m, sums.label, to_score)
        valid = delayed(m, sums.valid & (sums.label <= self.in_use.last_class), to_score, reset=True)
        decided = registered(m, valid & (label == self.in_use.last_class), "decided", reset=True)

        best_score, winner = Signal(signed(spec.SCORE_BITS)), Signal(layouts.class_shape(core))
        with m.If(valid & ((label == 0) | (score > best_score))):
            m.d.sync += [best_score.eq(score), winner.eq(label)]
        m.d.sync += [
            self.result.valid.eq(valid | decided),
            self.result.last.eq(decided),
            self.result.data.eq(Mux(decided, winner, score)),
        ]
        return m
