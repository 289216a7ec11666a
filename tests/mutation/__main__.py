"""Plant faults in tiny cores, and run on each fault what `make test` runs on that core."""

import argparse
import sys
import time
import tomllib
from collections import Counter
from functools import partial
from pathlib import Path

from jobs import in_parallel
from soak.quick_set import EVERY_TRIAL

from .mutants import plant
from .verdict import CAUGHT, NO_FAULT, SURVIVED, judge

_WANTED_SHARE = 0.9
# One for each front end. The signal core has slots.
_USUAL_CORES = ("odd", "stamps", "tremor", "thumb")


def _summary(tally):
    faults = tally[CAUGHT] + tally[SURVIVED]
    share = tally[CAUGHT] / max(faults, 1)
    return f"{tally[CAUGHT]} of {faults} faults caught, {share:.1%}; {tally[NO_FAULT]} more mutations were no fault"


def main():
    parser = argparse.ArgumentParser(prog="make mutate", description=__doc__)
    parser.add_argument("cores", nargs="*", default=list(_USUAL_CORES), help=f"of {', '.join(EVERY_TRIAL)}")
    parser.add_argument("--seed", type=int, default=1231)
    parser.add_argument("--faults", type=int, default=75, help="for each core")
    options, started = parser.parse_args(), time.monotonic()
    if unknown := set(options.cores) - set(EVERY_TRIAL):
        parser.error(f"there is no core {unknown.pop()}")
    reasons = tomllib.loads(Path(__file__).with_name("survivors.toml").read_text(encoding="utf-8"))
    total, unexplained = Counter(), []
    for core in options.cores:
        mutants, tally = plant(EVERY_TRIAL[core].design.verilog(), options.faults, options.seed), Counter()
        verdicts = in_parallel(partial(judge, core, mutants), range(len(mutants.descriptions) + 1))
        if test := next(verdicts)[1]:
            sys.exit(f"With no fault switched on, {core} fails {test}.")
        for number, (fault, (verdict, test)) in enumerate(zip(mutants.descriptions, verdicts, strict=True), start=1):
            tally[verdict] += 1
            reason = reasons.get(core, {}).get(fault)
            if verdict == SURVIVED and not reason:
                unexplained.append(f"{core} {number}")
            outcome = {
                CAUGHT: f"caught by {test}",
                NO_FAULT: "no fault: ABC proves that nothing changes",
                SURVIVED: f"SURVIVED: {reason or 'no reason is known'}",
            }
            print(f"{core} {number}, {fault}\n    {outcome[verdict]}", flush=True)
        print(f"{core}: {_summary(tally)}\n", flush=True)
        total += tally
    print(f"In all: {_summary(total)}; {(time.monotonic() - started) / 60:.0f} min")
    if total[CAUGHT] < _WANTED_SHARE * (total[CAUGHT] + total[SURVIVED]):
        sys.exit(f"That is under {_WANTED_SHARE:.0%}.")
    if unexplained:
        sys.exit(
            f"Write a test for each of these, or a reason in tests/mutation/survivors.toml: {', '.join(unexplained)}"
        )


if __name__ == "__main__":
    main()
