"""Turn the shared options into data, a core, a model and an engine."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gibbs_hw import Driver, SerialLink
from gibbs_hw.spec import PRESETS, CoreSpec
from gibbs_ref import Dataset, Engine, FloatEngine, InputError, Model, ReferenceEngine, Settings, load_data, new_model
from gibbs_ref.data.idx import idx_files
from gibbs_ref.files import check_writable

from .options import CORE_SIZES, SERIAL

_DEFAULT_PERCEPTRONS = 1024
_DEFAULT_PLANES = 4


def chosen_data(options: Namespace) -> Dataset:
    """DATA, with --test and --limit."""
    data = load_data(options.data)
    test = load_data(options.test).held_out if getattr(options, "test", None) is not None else data.test
    if test is not None and test.x[0].size != data.train.x[0].size:
        raise InputError(f"a training sample has {data.train.x[0].size} values, and a test sample {test.x[0].size}")
    first = slice(options.limit)
    return Dataset(data.train.take(first), None if test is None else test.take(first))


def check_output(path: Path | None, *inputs: str | Path | None) -> None:
    """Before long work: the output can be written, and is none of the inputs."""
    if path is None:
        return
    check_writable(path)
    sources = [Path(source) for source in inputs if source and Path(source).exists()]
    files = [file for source in sources for file in (idx_files(source) if source.is_dir() else [source])]
    if path.is_file() and any(path.samefile(file) for file in files):
        raise InputError(f"{path} is also an input; choose another name for the output")


def _given_sizes(options: Namespace) -> dict[str, int]:
    return {size: value for size in CORE_SIZES if (value := getattr(options, size, None)) is not None}


def chosen_core(options: Namespace, settings: Settings | None = None) -> CoreSpec:
    """The preset, else a core sized to the settings, else `small`; then the sizes given. It must hold the settings."""
    if preset := getattr(options, "preset", None):
        base = PRESETS[preset]
    elif settings is not None:
        wide = settings.features > PRESETS["small"].max_features
        base = PRESETS["dense" if wide else "small"].sized_for(settings)
    else:
        base = PRESETS["small"]
    core = base.resized(**_given_sizes(options))
    if settings is not None:
        core.check_holds(settings)
    return core


@contextmanager
def attached_board(options: Namespace) -> Iterator[Driver | None]:
    """The board of --engine serial:PORT, or None for another engine. A core that the options name must be its own."""
    if not (options.engine or "").startswith(SERIAL):
        yield None
        return
    with Driver(SerialLink(options.engine.removeprefix(SERIAL))) as board:
        asked = (vars(PRESETS[options.preset]) if options.preset else {}) | _given_sizes(options)
        if others := [
            f"--{size.replace('_', '-')} {held}, not {value}"
            for size, value in asked.items()
            if (held := getattr(board.core, size)) != value
        ]:
            raise InputError(f"the board's core was built with {'; '.join(others)}: leave out the core's options")
        yield board


def _check_board_holds(board: Driver, settings: Settings) -> None:
    try:
        board.core.check_holds(settings)
    except InputError as error:
        raise InputError(f"the board is too small: {error}; `gibbs synth --board` builds a larger core") from None


def chosen_model(options: Namespace, data: Dataset, board: Driver | None = None) -> Model:
    """A model that has learned nothing yet. Settings that were not given stay within the core's or board's capacity."""
    encoder = options.encoder or "planes"
    if getattr(options, "engine", None) == "float":
        if options.encoder or options.planes:
            raise InputError("the float engine does not quantise, so it takes neither --encoder nor --planes")
        encoder = "float"
    elif encoder in ("thermometer", "threshold") and options.planes not in (None, 1):
        raise InputError(f"the {encoder} encoder makes one plane, so it does not take --planes {options.planes}")

    preset = getattr(options, "preset", None)
    capacity = vars(board.core) if board else (vars(PRESETS[preset]) if preset else {}) | _given_sizes(options)
    perceptrons = PRESETS[preset].max_perceptrons if preset else _DEFAULT_PERCEPTRONS
    model = new_model(
        data.train,
        encoder=encoder,
        planes=options.planes or min(_DEFAULT_PLANES, capacity.get("max_planes", _DEFAULT_PLANES)),
        perceptrons=options.perceptrons or min(perceptrons, capacity.get("max_perceptrons", perceptrons)),
        seed=options.seed,
        beta=getattr(options, "beta", "auto"),
        balanced=options.balanced,
        positive=options.positive,
        **{name: capacity[name] for name in ["max_features"] if name in capacity},
    )
    if board:
        _check_board_holds(board, model.settings)
    else:
        chosen_core(options, model.settings)
    return model


def open_engine(options: Namespace, settings: Settings, board: Driver | None = None) -> Engine:
    """The engine of --engine, which is big enough for the settings. Close it after use."""
    if board:
        _check_board_holds(board, settings)
        return board
    core = chosen_core(options, settings)
    if options.engine == "float":
        return FloatEngine()
    if options.engine in ("ref", None):
        return ReferenceEngine()
    from gibbs_sim import simulate

    return simulate(core, options.engine)
