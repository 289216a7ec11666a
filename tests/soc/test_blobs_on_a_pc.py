"""What the C driver saves of a simulated core, Python predicts with as the core does."""

import json
from ctypes import byref
from dataclasses import replace

import numpy as np
import pytest

from gibbs_cli.main import main
from gibbs_hw.blob import read_blob
from gibbs_ref import Learner, Samples, Settings, new_model, save_model
from soc.firmware import CSettings, encoded
from soc.models import MACHINE, conv_model, readings
from soc.test_released_blobs import firmware_of

INT32 = np.iinfo(np.int32)


def saved(firmware, tmp_path):
    (tmp_path / "blob").write_bytes(firmware.save())
    return tmp_path / "blob"


def results_of(model, x):
    prediction = Learner(model).decide(Samples(x))
    return np.column_stack([prediction.scores, prediction.classes]).tolist()


@pytest.mark.parametrize(("rule", "beta", "planes"), [("gibbs", 9.25, 4), ("margin", 1 / 32, 3), ("gibbs", 4, 1)])
def test_a_model_that_was_learned_in_the_field(rule, beta, planes, machine_firmware, tmp_path):
    settings = Settings(features=6, planes=planes, perceptrons=50, classes=4, seed=2**32 - 1, beta=beta, rule=rule)
    firmware, (x, y) = machine_firmware.power_on(), readings((6,), 3, 60)
    low, high = [-1500, -3, 7, INT32.min, INT32.max - 2, -1001], [1500, 2, 7, INT32.max, INT32.max, 0]
    firmware.use_ranges(low, high)
    firmware.do("configure", byref(CSettings.of(MACHINE, settings)))
    firmware.learn(firmware.quantised(x), y)
    model = read_blob(saved(firmware, tmp_path)).model()
    assert model.settings == settings and results_of(model, x) == firmware.predict(firmware.quantised(x))
    edges = (model.encoder.cuts.T + np.array([-1, 0, 1])[:, None, None]).reshape(-1, 6).clip(INT32.min, INT32.max)
    assert np.array_equal(model.encode(edges), firmware.quantised(edges))


@pytest.mark.parametrize(("rule", "beta_code"), [("gibbs", 2**32 - 1), ("margin", 2**32 - 1), ("margin", 1024)])
def test_the_largest_beta_and_margin_that_a_core_takes(rule, beta_code, machine_firmware, tmp_path):
    given = CSettings.of(MACHINE, Settings(features=6, perceptrons=50, classes=3, rule=rule))
    given.beta, given.margin = beta_code, 2**16 - 1
    firmware, (x, y) = machine_firmware.power_on(), readings((6,), 3, 60)
    firmware.use_ranges([-1500] * 6, [1500] * 6)
    firmware.do("configure", byref(given))
    firmware.learn(firmware.quantised(x), y)
    model = read_blob(saved(firmware, tmp_path)).model()
    assert (model.settings.beta_code, model.settings.margin_code) == (given.beta, given.margin)
    assert results_of(model, x) == firmware.predict(firmware.quantised(x))


def test_a_built_in_model_that_went_on_learning(conv_firmware, tmp_path):
    like, firmware, (x, y) = conv_model(), conv_firmware.power_on(), readings((5, 33), 3, 12)
    codes = encoded(firmware.driver, x, 165)
    firmware.learn(codes, (y + 1) % 3)
    expected = firmware.predict(codes)
    assert results_of(read_blob(saved(firmware, tmp_path)).model(like), x) == expected != results_of(like, x)


@pytest.mark.parametrize("rule", ["gibbs", "margin"])
def test_the_confidence_of_like_holds_only_on_its_own_scale(rule, machine_folder, tmp_path, capsys):
    x, y = readings((5,), 3, 60)
    names = np.array(["idle", "run", "stall"])
    learner = Learner(new_model(Samples(x, names[y]), perceptrons=32, rule=rule, beta=0.1 if rule == "margin" else 7.3))
    learner.learn(Samples(x[:40], names[y[:40]]))
    like = learner.model()
    save_model(like, tmp_path / "like.npz")
    np.savez(tmp_path / "data.npz", X=x, y=names[y])
    firmware = firmware_of(like, MACHINE, machine_folder, tmp_path)
    firmware.do("configure", byref(CSettings.of(MACHINE, like.settings)))
    codes = encoded(firmware.driver, x, 5)
    firmware.learn(codes, y)

    def details():
        files = [saved(firmware, tmp_path), tmp_path / "data.npz", "--like", tmp_path / "like.npz"]
        assert main(["predict", *map(str, files), "--details", "--json"]) == 0
        return json.loads(capsys.readouterr().out)["details"]

    found = details()
    assert found["label"] == [names[result[-1]] for result in firmware.predict(codes)]
    assert all(found["confidence"]) if rule == "gibbs" else not any(found["confidence"])
    firmware.do("set_beta", replace(like.settings, beta=2).beta_code, 0)
    assert not any(details()["confidence"])
