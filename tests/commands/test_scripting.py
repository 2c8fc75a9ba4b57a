import asyncio

import numpy as np

import chalklm
from tests.small import TEXT


def test_a_script_trains_saves_and_loads_even_inside_a_notebooks_event_loop(tmp_path):
    (tmp_path / "rhyme.txt").write_text(TEXT)
    reports = []

    async def cell():
        options = {"preset": "tiny", "width": 16, "context": 16, "steps": 30, "backend": "numpy"}
        return chalklm.train(tmp_path / "rhyme.txt", progress=reports.append, **options)

    model = asyncio.run(cell())
    assert reports[-1].step == 30 and reports[-1].loss < reports[0].loss
    model.save(tmp_path / "m.zip")
    loaded = chalklm.load(tmp_path / "m.zip", backend="numpy")
    assert loaded.generate("the ", seed=3, max_tokens=20) == model.generate("the ", seed=3, max_tokens=20)
    np.testing.assert_array_equal(loaded.logits("the"), model.logits("the"))
    assert loaded.weights()["embedding"].shape[1] == 16
