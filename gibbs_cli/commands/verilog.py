from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..options import add_core
from ..output import DONE, report

HELP = "write the core as Verilog"


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="the folder to write to")
    parser.add_argument("--name", default="gibbs_core", help="of the top module and the files (default: gibbs_core)")
    add_core(parser)


def run(options: Namespace) -> int:
    from gibbs_hw.export import export_core

    from ..choices import chosen_core
    from ..facts import describe_core

    core = chosen_core(options)
    files = list(map(str, export_core(core, options.output, options.name)))
    report(options, {"files": files}, {"core": describe_core(core), "written": ", ".join(files)})
    return DONE
