"""Turn the shared options into data, a core, a model and an engine."""

import logging
import math
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import gibbs_sim
from gibbs_hw import Driver, SerialLink
from gibbs_hw.spec import CAPACITIES, PRESETS, CoreSpec
from gibbs_ref import Dataset, Engine, FloatEngine, InputError, Model, ReferenceEngine, Settings, load_data, new_model
from gibbs_ref.data import is_table
from gibbs_ref.errors import listed
from gibbs_ref.front_ends.image.settings import MAX_PATCH
from gibbs_ref.labels import UNKNOWN_CLASS
from gibbs_ref.learning.holdout import hold_out
from gibbs_ref.recipe import FLAGS, Options, Recipe
from gibbs_sim.factories import check_board_holds, core_for

from .options import CORE_SIZES, IMAGE_SIZES, SERIAL, core_options

_log = logging.getLogger(__name__)


def chosen_data(options: Namespace, model: Model | None = None) -> Dataset:
    """DATA, with --label, --test, --holdout and --limit. A table is matched to the columns of any `model`."""
    test_source, label = getattr(options, "test", None), getattr(options, "label", None)
    test_is_table = test_source is not None and is_table(test_source)
    picks: dict[str, Any] = {"label": label, **{name: getattr(options, name, ()) for name in ("ignore", "keep")}}
    only_test_is_table = test_is_table and not is_table(options.data)
    data = load_data(
        options.data,
        **{} if only_test_is_table else picks,
        columns=model.columns if model else None,
        width=model.encoder.columns if model else None,
    )
    test, width = data.test, data.train.x[0].size
    if model:
        # Samples of the wrong size should be refused before a simulator is built.
        model.check_shape(data.train.x)
    if test_source is not None:
        columns = model.columns if model else data.train.columns
        # A new model's columns know their label, and a test table may leave it out.
        known = not test_is_table or (model is None and columns is not None and columns.label is not None)
        picks = picks if only_test_is_table else {"label": None if known else label}
        test = load_data(test_source, **picks, columns=columns, width=width).held_out
    if test is not None and test.x[0].size != width:
        raise InputError(f"a training sample has {width} values, and a test sample {test.x[0].size}")
    share = getattr(options, "holdout", None)
    data = limited(options, hold_out(data.train, share) if share else Dataset(data.train, test))
    if model:
        check_test_part(model, data)
    return data


def limited(options: Namespace, data: Dataset) -> Dataset:
    first = slice(options.limit)
    return Dataset(data.train.take(first), None if data.test is None else data.test.take(first))


def labelled_data(options: Namespace, model: Model) -> Dataset:
    """DATA for a saved model to learn or forget. Its labels must be the model's."""
    data = chosen_data(options, model)
    if data.train.y is None:
        hint = "; --label names their column" if is_table(options.data) else ""
        raise InputError(f"{options.data} has no labels, or lacks some, and every sample needs one{hint}")
    classes = model.labels.classes(data.train.y)
    if (unknown := classes == UNKNOWN_CLASS).any():
        raise InputError(
            f"{options.data} has the label {data.train.y[unknown.argmax()].item()!r}, which is not a class of the "
            f"model; its classes are {listed(map(str, model.labels.names))}"
        )
    return data


def check_test_part(model: Model, data: Dataset) -> None:
    """Samples of another shape, or labels spelled another way, should fail before any long work."""
    model.check_shape(data.held_out.x)
    if data.held_out.y is not None:
        model.labels.classes(data.held_out.y)


def _given_sizes(options: Namespace) -> dict[str, int]:
    return {size: value for size in (*CORE_SIZES, "margin_rule") if (value := getattr(options, size, None)) is not None}


def chosen_core(options: Namespace, settings: Settings | None = None) -> CoreSpec:
    """The preset, else a core sized to the settings, else `small`; then the sizes given. It must hold the settings."""
    if preset := getattr(options, "preset", None):
        base = PRESETS[preset]
    elif settings is not None:
        base = core_for(settings)
    else:
        base = PRESETS["conv" if getattr(options, "max_side", None) else "small"]
    core = base.resized(**_given_sizes(options))
    if settings is not None:
        core.check_holds(settings)
    return core


def start_from_preset(options: Namespace, preset: str, settings: Settings | None) -> None:
    """Choose a board's preset, and grow it where the model needs more than it holds and no option says otherwise."""
    if settings and settings.convolution:
        return
    options.preset = preset
    if settings:
        needs = {f"max_{name}": getattr(settings, name) for name in CAPACITIES} | {"margin_rule": settings.margin_rule}
        for size, needed in needs.items():
            if getattr(options, size) is None:
                setattr(options, size, max(needed, getattr(PRESETS[preset], size)))


@contextmanager
def attached_board(options: Namespace) -> Iterator[Driver | None]:
    """The board of --engine serial:PORT, or None for another engine. A core that the options name must be its own."""
    if not (options.engine or "").startswith(SERIAL):
        yield None
        return
    with Driver(SerialLink(options.engine.removeprefix(SERIAL))) as board:
        asked = (vars(PRESETS[options.preset]) if options.preset else {}) | _given_sizes(options)
        if others := [
            core_options({size: held})[0]
            if size == "margin_rule"
            else f"--{size.replace('_', '-')} {held}, not {value}"
            for size, value in asked.items()
            if (held := getattr(board.core, size)) != value
        ]:
            raise InputError(f"the board's core was built with {'; '.join(others)}: leave out the core's options")
        yield board


def _capacity(options: Namespace, board: Driver | None) -> dict[str, Any]:
    """The fields of `CoreSpec` that are settled before there is a model: all of them, with a board or a preset."""
    if board:
        return vars(board.core)
    given = _given_sizes(options)
    return vars(PRESETS[options.preset].resized(**given)) if options.preset else given


class Method(NamedTuple):
    convolutional: bool
    rule: str


def chosen_method(options: Namespace, board: Driver | None = None) -> Method:
    """The kind of perceptrons that the options or the board ask for, and the rule that is given or follows."""
    capacity = _capacity(options, board)
    # Without a preset or a board, any size of convolutional perceptrons asks for them.
    asked = not (board or options.preset) and any(getattr(options, size, None) for size in IMAGE_SIZES)
    convolutional = bool(capacity.get("max_side") or asked)
    usual_rule = "margin" if convolutional and capacity.get("margin_rule", True) else "gibbs"
    return Method(convolutional, options.rule or usual_rule)


def _chosen_encoder(options: Namespace, method: Method) -> str | None:
    if getattr(options, "engine", None) == "float":
        if options.encoder or options.planes:
            raise InputError("the float engine does not quantise, so it takes neither --encoder nor --planes")
        if method.rule != "gibbs" or method.convolutional:
            raise InputError("the float engine is the paper's own method: the gibbs rule, with dense perceptrons")
        return "float"
    if options.planes not in (None, 1):
        if method.convolutional:
            raise InputError(f"convolutional perceptrons take one plane, not --planes {options.planes}")
        if (encoder := options.encoder) in ("thermometer", "threshold", "weighted"):
            raise InputError(f"the {encoder} encoder makes one plane, so it does not take --planes {options.planes}")
    return options.encoder or ("auto" if method.convolutional or not options.planes else None)


def model_options(options: Namespace, board: Driver | None = None) -> dict[str, Any]:
    """The options for `new_model`. Settings that were not given stay within the core's or board's capacity."""
    capacity, method = _capacity(options, board), chosen_method(options, board)
    encoder = _chosen_encoder(options, method)
    usual = options.preset or ("conv" if method.convolutional else None)
    perceptrons = PRESETS[usual].max_perceptrons if usual else Recipe.perceptrons
    defaults: dict[str, Any] = {
        "balanced": Options.balanced,
        "planes": min(Recipe.planes, capacity.get("max_planes", Recipe.planes)),
        "perceptrons": min(perceptrons, capacity.get("max_perceptrons", perceptrons)),
        "max_features": capacity.get("max_features"),
        "max_patch": min(math.isqrt(capacity.get("word_bits", MAX_PATCH**2)), MAX_PATCH),
    }
    given = {name: value for name in FLAGS if (value := getattr(options, name, None)) is not None}
    # A command without --beta tries values of its own. It is worth choosing one only to choose other settings at.
    if "beta" not in options and encoder != "auto" and method.rule != "margin":
        given["beta"] = 0
    given.update(method._asdict(), encoder=encoder)
    return defaults | given


def chosen_model(options: Namespace, data: Dataset, board: Driver | None = None, *, to_keep: bool = True) -> Model:
    """A model that has learned nothing yet. Only one `to_keep` is worth calibrating."""
    model = new_model(data.train, probabilities=to_keep, **model_options(options, board))
    check_test_part(model, data)
    if options.perceptrons and model.settings.perceptrons != options.perceptrons:
        _log.info("Using %d perceptrons: each cell of the grid has a multiple of 16", model.settings.perceptrons)
    check_chip_holds(options, model.settings, board)
    return model


def check_chip_holds(options: Namespace, settings: Settings, board: Driver | None) -> None:
    if board:
        check_board_holds(board, settings)
    else:
        chosen_core(options, settings)


def open_engine(options: Namespace, settings: Settings, board: Driver | None = None) -> Engine:
    """The engine of --engine, which is big enough for the settings. Close it after use."""
    if board:
        check_board_holds(board, settings)
        return board
    core = chosen_core(options, settings)
    if options.engine == "float":
        return FloatEngine()
    if options.engine in ("ref", None):
        return ReferenceEngine()
    return gibbs_sim.simulate(core, options.engine)
