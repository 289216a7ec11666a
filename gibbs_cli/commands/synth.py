from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..options import add_core
from ..output import DONE, FAILED, report

HELP = "synthesise and route the core with Yosys and nextpnr"


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--device", help="ecp5-25f, ecp5-45f or ecp5-85f (default: 25f if the core fits, else 85f)")
    parser.add_argument("--no-route", action="store_true", help="stop after synthesis")
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="keep the netlist, logs and reports here")
    add_core(parser)


def run(options: Namespace) -> int:
    from dataclasses import asdict

    from gibbs_hw.synth import synthesise

    from ..choices import chosen_core
    from ..facts import describe_core

    core = chosen_core(options)
    result = synthesise(core, options.device, route=not options.no_route, folder=options.output)
    device, used = result.device, asdict(result.used)
    facts = {"device": device.name, "fits": result.fits, **used, "xnor_bits_per_cycle": core.xnor_bits_per_cycle}
    if result.fmax_mhz is not None:
        facts["fmax_mhz"] = result.fmax_mhz
    titles = {"lut4": "LUT4", "ff": "flip-flops", "bram": "RAM blocks", "dsp": "multipliers"}
    rows = {
        "core": describe_core(core),
        "device": device.name,
        **{title: f"{used[key]:,} of {getattr(device.capacity, key):,}" for key, title in titles.items()},
        "clock": result.fmax_mhz and f"{result.fmax_mhz:.1f} MHz (routed)",
        "does not fit": result.problem,
    }
    report(options, facts, rows)
    return DONE if result.fits else FAILED
