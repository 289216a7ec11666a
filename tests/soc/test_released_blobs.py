"""What a released C driver saved, today's restores, and saves again with nothing lost."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from gibbs_hw.export.c_driver import driver_header, driver_source
from gibbs_ref import load_model
from soc.firmware import Firmware
from soc.models import CAMERA, MACHINE

FIXTURES = Path(__file__).parents[1] / "fixtures"


def firmware_of(model, core, folder, tmp_path):
    """The model's own driver, whose tag a blob must match, on a core that is already built."""
    shutil.copy(folder / "gibbs_core.v", tmp_path)
    (tmp_path / "gibbs_core.h").write_text(driver_header(core, "gibbs_core", model))
    (tmp_path / "gibbs_core.c").write_text(driver_source("gibbs_core", model))
    return Firmware(tmp_path).power_on()


@pytest.mark.parametrize(
    ("name", "core", "folder"),
    [("table", MACHINE, "machine_folder"), ("images", CAMERA, "camera_folder")],
    ids=["table", "images"],
)
def test_a_blob_of_the_second_release_restores(name, core, folder, request, tmp_path):
    model = load_model(FIXTURES / f"model-format-2-{name}.npz")
    expected = json.loads((FIXTURES / f"model-format-2-{name}.json").read_text(encoding="utf-8"))
    firmware = firmware_of(model, core, request.getfixturevalue(folder), tmp_path)
    old, new = ((FIXTURES / f"blob-format-{number}-{name}.bin").read_bytes() for number in (1, 2))
    assert old[12:-4] == new[12:-4], "only the format, the tag and the CRC differ"
    for blob in (old, new):
        assert firmware.power_on().restore(blob) == "OK"
        found = firmware.predict(np.ascontiguousarray(model.encode(np.array(expected["x"]))))
        assert [result[:-1] for result in found] == expected["scores"]
        assert firmware.save() == new


def test_a_blob_of_format_1_is_still_refused_by_another_encoder(machine_firmware):
    assert machine_firmware.power_on().restore((FIXTURES / "blob-format-1-table.bin").read_bytes()) == "BAD_BLOB"


def test_a_blob_with_ranges_restores(machine_firmware):
    blob = (FIXTURES / "blob-format-2-ranges.bin").read_bytes()
    expected = json.loads((FIXTURES / "blob-format-2-ranges.json").read_text(encoding="utf-8"))
    firmware = machine_firmware.power_on()
    ranges = firmware.use_ranges([0] * 5, [0] * 5)
    assert firmware.restore(blob) == "OK" and ranges.tolist() == expected["ranges"]
    assert firmware.predict(firmware.quantised(np.array(expected["x"]))) == expected["results"]
    assert firmware.save() == blob
