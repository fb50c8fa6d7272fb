import json
from pathlib import Path

import pytest

from lensview.io.resources import evidence_weights
from lensview.model.steps import DEPENDENCIES, STORED, versions_for
from lensview.workflows.pipeline.first_stage import networks


def stored_steps(name):
    if name == "scorer":
        return json.loads(networks().notes["steps"])
    return (
        json.loads(str(evidence_weights()["steps"]))
        if name == "evidence"
        else STORED[name]["steps"]
    )


@pytest.mark.parametrize("name", DEPENDENCIES)
def test_the_weights_were_fitted_with_the_present_steps(name):
    script = f"training/train_{name}.py"
    assert (Path(__file__).parents[1] / script).exists()
    assert stored_steps(name) == versions_for(name), f"they are stale; run {script}"


def test_every_stored_set_names_its_steps():
    assert STORED.keys() <= DEPENDENCIES.keys()
