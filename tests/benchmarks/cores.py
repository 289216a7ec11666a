"""Each preset, routed alone."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path

from gibbs_hw import PRESETS, flow
from gibbs_hw.export import core_verilog
from gibbs_hw.flow.devices import find_device
from gibbs_hw.flow.synth import synthesise
from gibbs_hw.flow.tools import YOSYS
from jobs import in_parallel

from .common import LOGS, table

DEVICES = dict.fromkeys(["conv", "camera", "dense", "signal"], "ecp5-85f")
DEVICES |= {"small": "ecp5-25f", "signal-small": "ecp5-25f", "tiny": "ice40-up5k"}


def routed(preset):
    """Routing is slow and always ends the same, so the result is kept for as long as the Verilog and the flow are."""
    device = find_device(DEVICES[preset])
    sources = [path.read_bytes() for path in sorted(Path(flow.__file__).parent.rglob("*.py"))]
    tools = YOSYS.describe(), device.family.router.describe(), sources
    kept = LOGS / preset / f"{hashlib.sha256(repr((core_verilog(PRESETS[preset]), tools)).encode()).hexdigest()}.json"
    if not kept.exists():
        result = synthesise(PRESETS[preset], device.name, folder=LOGS / preset)
        assert result.fits, result.problem
        kept.write_text(json.dumps(asdict(result.used) | {"mhz": result.fmax_mhz}))
    return json.loads(kept.read_text())


def measure():
    rows = []
    for preset, core in zip(DEVICES, in_parallel(routed, DEVICES), strict=True):
        *used, mhz = core.values()
        rows.append([f"`{preset}`", DEVICES[preset], *(f"{amount:,}" for amount in used), f"{mhz:.1f}"])
    return table(["preset", "device", "LUT4", "flip-flops", "RAM blocks", "multipliers", "routed MHz"], rows)
