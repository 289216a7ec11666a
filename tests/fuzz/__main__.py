"""The long run, `make fuzz`."""

import argparse
import os
import sys
from pathlib import Path

from fuzz.harness import fuzz
from fuzz.targets import TARGETS


def cpu_seconds():
    return sum(os.times()[:4])


def main():
    parser = argparse.ArgumentParser(prog="make fuzz", description="Fuzz the parsers. Exit status 1 on a failure.")
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"default: all of {', '.join(TARGETS)}")
    parser.add_argument("--seed", type=int, default=1, help="default: 1; the tests use 0")
    parser.add_argument("--inputs", type=int, help="for each target; default: what takes it about half a minute")
    parser.add_argument("--first", type=int, default=0, help="the number of the first input")
    parser.add_argument("--keep", type=Path, default=Path("build/fuzz"), help="the folder for inputs that fail")
    options = parser.parse_args()
    if unknown := [name for name in options.targets if name not in TARGETS]:
        parser.error(f"there is no target {unknown[0]}; there are {', '.join(TARGETS)}")

    failed = False
    print("| target | inputs | accepted | refused | failures | CPU seconds |\n|---|---|---|---|---|---|", flush=True)
    for name in options.targets or TARGETS:
        target, started = TARGETS[name], cpu_seconds()
        inputs = options.inputs or target.long_inputs
        report = fuzz(target, seed=options.seed, inputs=inputs, first=options.first, keep=options.keep)
        figures = report.inputs, report.accepted, report.refused, len(report.failures), round(cpu_seconds() - started)
        print(f"| {name} | {' | '.join(f'{figure:,}' for figure in figures)} |", flush=True)
        for failure in report.failures:
            failed = True
            print(f"\n{failure}", file=sys.stderr)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
