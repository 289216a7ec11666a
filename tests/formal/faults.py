"""Faults planted in exported Verilog."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Fault:
    module: str
    """The end of the name of the module to edit."""
    pattern: str
    replacement: str
    breaks: str
    """The assertion that must catch it."""
    places: int = 0
    """How many of the matches to edit, or 0 for all."""

    def planted_in(self, verilog: str) -> str:
        (module,) = re.findall(rf"^module \S*\.{self.module} \(.*?^endmodule", verilog, re.MULTILINE | re.DOTALL)
        edited = re.sub(self.pattern, self.replacement, module, count=self.places)
        assert edited != module, f"{self.pattern} matches nothing in {self.module}"
        return verilog.replace(module, edited)
