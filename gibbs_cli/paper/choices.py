"""Turn the options of `gibbs paper` into a study."""

from argparse import Namespace
from functools import partial

from gibbs_ref import InputError
from gibbs_ref.batches import Progress
from gibbs_ref.data.idx import read_idx_folder
from gibbs_ref.paper import Study
from gibbs_ref.paper.study import LEAST_SIZE

from ..choices import open_engine
from ..options import CHIP_ENGINES
from ..sources import limited


def chosen_study(options: Namespace, progress: Progress) -> Study:
    """Settings that were not given keep the study's defaults."""
    given = {name: getattr(options, name) for name in ("perceptrons", "planes", "seed", "seeds")}
    if options.limit is not None:
        if options.limit < LEAST_SIZE:
            raise InputError(f"--limit must be at least {LEAST_SIZE}, because figure 4 uses a sixteenth of the samples")
        given["samples"] = min(options.limit, Study.samples)
    return Study(
        **{name: value for name, value in given.items() if value is not None},
        mnist=None if options.mnist is None else limited(options, read_idx_folder(options.mnist)),
        chip=partial(open_engine, options) if options.engine in CHIP_ENGINES else None,
        progress=progress,
    )
