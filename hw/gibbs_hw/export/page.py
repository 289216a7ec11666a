"""NAME.md: the ports, frames and registers of one core."""

from gibbs_ref import Model

from ..frames import Opcode
from ..gateware.host.results import FRAMES
from ..registers import register_tables
from ..spec import CoreSpec
from ..timing import longest_wait
from .core_file import WAIVERS
from .ports import core_ports
from .template import describe_model, describe_sizes, filled

_OPCODES = {
    Opcode.LEARN: ("Learn the sample as the class in bits 31:16.", "None."),
    Opcode.PREDICT: ("Classify the sample.", "The signed score of each class in use, then the winning class."),
    Opcode.VOTES: ("Report each perceptron's vote.", "Perceptron i is bit i mod 32 of beat ⌊i/32⌋. Spare bits are 0."),
    Opcode.RELEARN: ("Margin rule: as LEARN, for a sample of an earlier pass. The class's count stays.", "None."),
    Opcode.SURVEY: ("After CONFIGURE, and until the sixth BISECT: count an image towards the thresholds.", "None."),
}
_DENSE_BODY = (
    "Then comes each plane from the lowest, in ⌈FEATURES/32⌉ beats. "
    "Bit j mod 32 of beat ⌊j/32⌋ is that plane's bit of feature j's code."
)
_IMAGE_BODY = (
    "Then comes each line from the top, in ⌈WIDTH/32⌉ beats. "
    "Bit j mod 32 of beat ⌊j/32⌋ is the line's pixel j, counted from the left."
)
_WAKES_WITH_MODEL = (
    "It wakes up with {}, and predicts with no register written. The settings reset to that model's, in place of the "
    "values in the table below. A reset keeps what the core has learned, unless the host has run CONFIGURE or the "
    "reset comes while the tallies are changing; from then on the core wakes up empty."
)
_WAKES_EMPTY = "It wakes up empty, configured for its full capacity, and every reset empties it."


def page(core: CoreSpec, name: str, model: Model | None) -> str:
    has = {Opcode.RELEARN: core.margin_rule, Opcode.SURVEY: core.convolutional}
    return filled(
        "page.md",
        name,
        sizes=describe_sizes(core),
        waking=_WAKES_WITH_MODEL.format(describe_model(model)) if model else _WAKES_EMPTY,
        ports="\n".join(_port_rows()),
        body=_IMAGE_BODY if core.convolutional else _DENSE_BODY,
        opcodes="\n".join(
            f"| {opcode.value} | {opcode.name} | {meaning} | {result} |"
            for opcode, (meaning, result) in _OPCODES.items()
            if has.get(opcode, True)
        ),
        results=FRAMES,
        longest_wait=f"{longest_wait(core):,}",
        registers=register_tables(core),
        waivers="\n".join(f"| `{warning}` | {reason} |" for warning, reason in WAIVERS.items()),
    )


def _port_rows() -> list[str]:
    return [f"| `{port}` | {'in' if is_input else 'out'} | {len(value)} |" for port, value, is_input in core_ports()]
