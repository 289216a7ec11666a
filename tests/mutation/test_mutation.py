"""The tool behind `make mutate`, on a counter whose faults can be checked by eye."""

import re

import pytest

from gibbs_hw.export import DEFAULT_NAME
from mutation.equivalence import changes_nothing
from mutation.mutants import plant

pytestmark = pytest.mark.yosys

# `late` is high after ten steps, and `never` in no state at all.
COUNTER = f"""\
module {DEFAULT_NAME}(clk, step, late, never);
  input clk, step;
  output late, never;
  reg [3:0] count = 0;
  assign late = count == 4'd10;
  assign never = late & count[0];
  always @(posedge clk)
    count <= count == 4'd11 ? 4'd0 : count + step;
endmodule
"""


@pytest.fixture(scope="module")
def mutants():
    return plant(COUNTER, 1000, seed=1)


def verdicts(mutants, pattern):
    numbers = [number for number, text in enumerate(mutants.descriptions, start=1) if re.search(pattern, text)]
    return {changes_nothing(mutants, number) for number in numbers}


def test_only_a_mutation_that_changes_nothing_is_set_aside(mutants):
    assert verdicts(mutants, r"`never = .* Y\[0\].* is stuck at 0") == {True}
    assert verdicts(mutants, r"`never = .* Y\[0\].* is (stuck at 1|inverted)") == {False}
    assert verdicts(mutants, r"`late = .* Y\[0\].* is stuck at 0") == {False}
    assert verdicts(mutants, "CLK") == {False}


def test_the_seed_picks_the_faults():
    first, again, other = (plant(COUNTER, 8, seed).descriptions for seed in (1, 1, 2))
    assert len(first) == 8 and first == again != other
