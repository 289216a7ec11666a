"""What `--help` says of the defaults."""

import pytest

from gibbs_cli.main import build_parser


@pytest.mark.parametrize(
    ("command", "preset", "said"),
    [(["demo"], "small", "small"), (["compare", "digits"], None, "a core sized to the data or model")],
)
def test_the_help_names_the_default_core(gibbs, command, preset, said):
    assert build_parser().parse_args(command).preset == preset
    assert f"--preset {{tiny,small,dense,conv}} default: {said}" in " ".join(gibbs(*command, "--help").out.split())
