"""The quick set: a few hundred inputs for each parser, always the same."""

import pytest

from fuzz.harness import fuzz
from fuzz.targets import TARGETS
from soc.tools import need_programs


@pytest.mark.parametrize("name", TARGETS)
def test_a_clear_error_is_the_only_failure(name, tmp_path):
    if name.startswith("c-"):
        need_programs("gcc")
    report = fuzz(TARGETS[name], seed=0, inputs=TARGETS[name].quick_inputs, keep=tmp_path)
    assert not report.failures, "\n\n".join(map(str, report.failures[:5]))
    # Inputs that all stop at the first check, or that no check stops, would prove little.
    assert min(report.accepted, report.refused) >= 0.15 * report.inputs, report
