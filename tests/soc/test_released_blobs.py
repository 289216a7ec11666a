"""What a released C driver saved, today's restores and saves again, byte for byte."""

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


@pytest.mark.parametrize(
    ("name", "core", "folder"),
    [("table", MACHINE, "machine_folder"), ("images", CAMERA, "camera_folder")],
    ids=["table", "images"],
)
def test_a_blob_of_the_second_release_restores(name, core, folder, request, tmp_path):
    model = load_model(FIXTURES / f"model-format-2-{name}.npz")
    expected = json.loads((FIXTURES / f"model-format-2-{name}.json").read_text(encoding="utf-8"))
    # The model's own driver, whose tag the blob must match, on a core that is already built.
    shutil.copy(request.getfixturevalue(folder) / "gibbs_core.v", tmp_path)
    (tmp_path / "gibbs_core.h").write_text(driver_header(core, "gibbs_core", model))
    (tmp_path / "gibbs_core.c").write_text(driver_source("gibbs_core", model))
    firmware, blob = Firmware(tmp_path).power_on(), (FIXTURES / f"blob-format-1-{name}.bin").read_bytes()
    assert firmware.restore(blob) == "OK"
    found = firmware.predict(np.ascontiguousarray(model.encode(np.array(expected["x"]))))
    assert [result[:-1] for result in found] == expected["scores"]
    assert firmware.save() == blob
