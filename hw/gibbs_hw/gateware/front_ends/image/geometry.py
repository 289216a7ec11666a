"""Work out a convolutional core's sizes from its registers, and whether they go together."""

from typing import Any

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gibbs_hw.gateware import layouts
from gibbs_hw.gateware.host.register_file import settings_layout
from gibbs_hw.gateware.lib.pipeline import at_most, delayed, registered
from gibbs_hw.spec import CoreSpec
from gibbs_ref.front_ends.image.settings import FILTER_STEP


class Geometry(wiring.Component):
    """Every output follows `settings` by `latency` cycles, so they always agree with one another."""

    latency = 3

    def __init__(self, core: CoreSpec) -> None:
        self._core = core
        super().__init__(
            {
                "settings": In(settings_layout(core)),
                "geometry": Out(layouts.geometry(core)),
                "last_perceptron": Out(layouts.perceptron_shape(core)),
                "possible": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        core, now = self._core, self.settings
        height, width, patch, grid, filters = (
            delayed(m, now[name], 2) for name in ("height", "width", "patch", "grid", "filters")
        )
        cells = registered(m, now.grid * now.grid)
        perceptrons = registered(m, cells * registered(m, now.filters))
        down, across = (registered(m, registered(m, side - now.patch) + 1) for side in (now.height, now.width))
        sizes = {
            **{"last_line": height - 1, "last_column": width - 1, "patch": patch, "grid": grid},
            **{"down": down, "across": across, "last_cell": registered(m, cells) - 1, "last_filter": filters - 1},
            "rows_per_cell": layouts.row_of(core, filters),
        }
        whole_rows = filters & (FILTER_STEP - 1) == 0
        m.d.sync += [self.geometry[name].eq(size) for name, size in sizes.items()]
        m.d.sync += [
            self.last_perceptron.eq(perceptrons - 1),
            self.possible.eq(
                (down >= grid) & (across >= grid) & whole_rows & at_most(perceptrons, core.max_perceptrons)
            ),
        ]
        return m
