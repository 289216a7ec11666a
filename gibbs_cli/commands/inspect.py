from argparse import ArgumentParser, Namespace

from ..options import add_model_or_blob
from ..output import DONE, report

HELP = "describe a model file, or a blob that a device saved"


def add_options(parser: ArgumentParser) -> None:
    add_model_or_blob(parser)


def run(options: Namespace) -> int:
    from gibbs_ref import load_model

    from ..blobs import chosen_blob
    from ..judging.description import blob_description, model_description

    if blob := chosen_blob(options):
        facts, rows = blob_description(blob, options.like and load_model(options.like))
    else:
        facts, rows = model_description(load_model(options.model), options.model)
    report(options, facts, rows)
    return DONE
