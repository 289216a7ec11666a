"""What the gibbs rule says of itself. Every core has it."""

from dataclasses import dataclass

import numpy as np

from gibbs_hw.gateware.lib.fixed import EXP_TABLE
from gibbs_hw.gateware.lib.multiplier import limbs
from gibbs_hw.gateware.tally import Adders, change_latency
from gibbs_hw.parts import SLACK, Footprint, RulePart
from gibbs_hw.registers import Command
from gibbs_hw.script import SAMPLES_A_CLASS, Script
from gibbs_hw.sizes import CoreSizes
from gibbs_ref import Model, Settings, spec

from .normaliser import balance_bits, norm_memory, normaliser_latency
from .pipelined_weights import RATE_BITS, energy_width, reciprocal_memory
from .rule import GibbsRule
from .serial_weights import serial_weights_cycles, weighs_serially

# Roughly the two ways to make weights, but for the pipeline's delay lines.
_PIPELINED, _SERIAL = Footprint(740, 850), Footprint(400, 200)
_DELAY_LINES = 2.2


@dataclass(frozen=True)
class GibbsPart(RulePart):
    core: CoreSizes

    name = "gibbs"
    commands = (Command.HALVE,)
    adders = Adders

    def component(self, model: Model | None) -> GibbsRule:
        return GibbsRule(self.core)

    def footprint(self) -> Footprint:
        core = self.core
        shared = Footprint(
            memories=(reciprocal_memory(core), norm_memory(core), EXP_TABLE),
            multipliers=sum(map(limbs, (energy_width(core) + 1, spec.EXPONENT_BITS, balance_bits(core)))),
        )
        if weighs_serially(core):
            return shared + _SERIAL
        rates = Footprint(
            ffs=_DELAY_LINES * core.max_classes * RATE_BITS, multipliers=limbs(spec.TALLY_BITS) + limbs(RATE_BITS)
        )
        return shared + _PIPELINED + rates

    @property
    def score_latency(self) -> int:
        return normaliser_latency(self.core)

    @property
    def settle_cycles(self) -> int:
        return change_latency(self.core)

    def longest_wait(self) -> int:
        core = self.core
        refresh = core.max_classes * (2 * core.max_perceptrons + 2 * core.max_rows + core.max_classes + 2 * SLACK)
        return refresh + (serial_weights_cycles(core) if weighs_serially(core) else 0)

    def exercise(self, script: Script, settings: Settings) -> None:
        """It leaves the last class for the testbench to teach through the mailbox."""
        script.section("The gibbs rule, class by class, while the last class is still unseen.")
        for label in range(settings.classes - 1):
            samples = SAMPLES_A_CLASS + 1 + label
            script.learn(script.samples(samples), np.full(samples, label))
        if script.runs_every_command:
            script.reference.halve()
            script.run(Command.HALVE)
        script.predict(script.samples(3))
        script.expect_state()
