"""Exports that several tests share. No test changes their files."""

import pytest

from gibbs_hw.export import export_core
from soc.firmware import Firmware, SignalFirmware
from soc.models import CAMERA, MACHINE, SENSOR, VIBRATION, camera_model, sensor_model, vibration_model


def _exported(factory, core, model=None):
    folder = factory.mktemp("export")
    export_core(core, folder, model=model)
    return folder


@pytest.fixture(scope="session")
def machine_folder(tmp_path_factory):
    return _exported(tmp_path_factory, MACHINE)


@pytest.fixture(scope="session")
def camera_folder(tmp_path_factory):
    return _exported(tmp_path_factory, CAMERA, camera_model())


@pytest.fixture(scope="session")
def sensor_folder(tmp_path_factory):
    return _exported(tmp_path_factory, SENSOR, sensor_model())


@pytest.fixture(scope="session")
def vibration_folder(tmp_path_factory):
    return _exported(tmp_path_factory, VIBRATION, vibration_model())


@pytest.fixture(scope="session")
def machine_firmware(machine_folder):
    return Firmware(machine_folder)


@pytest.fixture(scope="session")
def camera_firmware(camera_folder):
    return Firmware(camera_folder)


@pytest.fixture(scope="session")
def vibration_firmware(vibration_folder):
    return SignalFirmware(vibration_folder)
