"""Each family's PLL, with the dividers that its own calculator, ecppll or icepll, gives for the boards' rates."""

from fractions import Fraction
from typing import Any

from amaranth import Instance, Module, Signal
from amaranth.lib import io

_ECP5_VCO_MHZ = 600  # the middle of its range
_ICE40_OUTPUT_SHIFT = 5  # keeps the VCO within 533 to 1066 MHz for outputs from 17 to 33 MHz


def ecp5_settings(input_mhz: float, output_mhz: float) -> dict[str, int]:
    ratio, divider = Fraction(output_mhz) / Fraction(input_mhz), round(_ECP5_VCO_MHZ / output_mhz)
    return {
        "CLKI_DIV": ratio.denominator,
        "CLKFB_DIV": ratio.numerator,
        "CLKOP_DIV": divider,
        "CLKOP_CPHASE": (divider - 1) // 2,
    }


def ice40_settings(input_mhz: float, output_mhz: float) -> dict[str, int]:
    multiplier = round(output_mhz / input_mhz * (1 << _ICE40_OUTPUT_SHIFT))
    return {"DIVR": 0, "DIVF": multiplier - 1, "DIVQ": _ICE40_OUTPUT_SHIFT, "FILTER_RANGE": 1}


def add_ecp5_pll(m: Module, pin: Any, input_mhz: float, output_mhz: float) -> tuple[Signal, Signal]:
    """The new clock, and whether it has locked."""
    clock, locked = Signal(), Signal()
    m.submodules.oscillator = oscillator = io.Buffer("i", pin)
    tied_low = ("RST", "STDBY", "PHASESEL0", "PHASESEL1", "PLLWAKESYNC", "ENCLKOP")
    m.submodules.pll = Instance(
        "EHXPLLL",
        *(("p", name, value) for name, value in ecp5_settings(input_mhz, output_mhz).items()),
        *(("i", name, 0) for name in tied_low),
        *(("i", name, 1) for name in ("PHASEDIR", "PHASESTEP", "PHASELOADREG")),
        a_FREQUENCY_PIN_CLKI=f"{input_mhz:g}",
        a_FREQUENCY_PIN_CLKOP=f"{output_mhz:g}",
        a_ICP_CURRENT="12",
        a_LPF_RESISTOR="8",
        a_MFG_ENABLE_FILTEROPAMP="1",
        a_MFG_GMCREF_SEL="2",
        p_CLKOP_ENABLE="ENABLED",
        p_FEEDBK_PATH="CLKOP",
        i_CLKI=oscillator.i,
        i_CLKFB=clock,
        o_CLKOP=clock,
        o_LOCK=locked,
    )
    return clock, locked


def add_ice40_pll(m: Module, pin: Any, input_mhz: float, output_mhz: float) -> tuple[Signal, Signal]:
    """The new clock, and whether it has locked. The pin must be the PLL's own."""
    clock, locked = Signal(), Signal()
    m.submodules.pll = Instance(
        "SB_PLL40_PAD",
        *(("p", name, value) for name, value in ice40_settings(input_mhz, output_mhz).items()),
        p_FEEDBACK_PATH="SIMPLE",
        i_PACKAGEPIN=pin.io,
        i_RESETB=1,
        i_BYPASS=0,
        o_PLLOUTGLOBAL=clock,
        o_LOCK=locked,
    )
    return clock, locked
