"""The gibbs rule's scores: each class's weighted sum, as a share of all its weights."""

from typing import Any

from amaranth import Module, Mux, Shape, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from gibbs_hw.gateware import layouts
from gibbs_hw.gateware.lib.fixed import RATIO, Scale, ratio_steps
from gibbs_hw.gateware.lib.pipeline import delayed, registered
from gibbs_hw.gateware.lib.ram import Ram, RamSpec
from gibbs_hw.sizes import CoreSizes
from gibbs_ref import spec


def norm_memory(core: CoreSizes) -> RamSpec:
    """Each class's Z, the sum of all its weights, and 1 / Z."""
    return RamSpec(data.StructLayout({"z": layouts.weight_sum_shape(core), "reciprocal": RATIO}), core.max_classes)


def norm_write(core: CoreSizes) -> data.StructLayout:
    return data.StructLayout({"valid": 1, "label": layouts.class_shape(core), **norm_memory(core).shape.members})


def balance_bits(core: CoreSizes) -> int:
    """A balance is the weight of the perceptrons that fire, less that of the others."""
    return Shape.cast(layouts.weight_sum_shape(core)).width + 1


def normaliser_latency(core: CoreSizes) -> int:
    return norm_memory(core).latency + 2 + Scale.latency


class Normaliser(wiring.Component):
    """Takes a class's sum a cycle.

    Ports
    -----
    norm : In
        Stores a class's Z and 1 / Z.
    paper_rule : In
        Class 0 then has the weights of class 1, and the opposite score.
    sums : In
    score : Out
        `latency` cycles later.
    """

    def __init__(self, core: CoreSizes) -> None:
        self._core = core
        self.latency = normaliser_latency(core)
        super().__init__(
            {
                "norm": In(norm_write(core)),
                "paper_rule": In(1),
                "sums": In(layouts.class_sum(core)),
                "score": Out(signed(spec.SCORE_BITS)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        core, sums = self._core, self.sums
        m.submodules.norms = norms = Ram(norm_memory(core))
        m.submodules.scale = scale = Scale(
            signed(balance_bits(core)),
            signed(spec.SCORE_BITS),
            steps=ratio_steps((1, 1), (1, core.max_perceptrons * spec.WEIGHT_MAX)),
            extra_fraction_bits=spec.SCORE_FRACTION_BITS,
        )

        balance = registered(m, delayed(m, sums.total, norms.latency).shift_left(1) - norms.read_data.z, "balance")
        mirrored = delayed(m, self.paper_rule & (sums.label == 0), norms.latency + 1)
        m.d.comb += [
            norms.write_enable.eq(self.norm.valid),
            norms.write_address.eq(self.norm.label),
            norms.write_data.z.eq(self.norm.z),
            norms.write_data.reciprocal.eq(self.norm.reciprocal),
            norms.read_address.eq(sums.label),
            scale.value.eq(registered(m, Mux(mirrored, -balance, balance)[: balance_bits(core)])),
            scale.factor.eq(delayed(m, norms.read_data.reciprocal, 2)),
            self.score.eq(scale.result),
        ]
        return m
