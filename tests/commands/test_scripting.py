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


def test_a_script_chooses_the_column_and_the_vocabulary_and_looks_inside(tmp_path):
    (tmp_path / "two.csv").write_text("first,second\n" + "THE CAT SAW THE HEN.,the dog bit the ox.\n" * 30)
    options = {"width": 16, "context": 16, "steps": 5, "backend": "numpy", "tokeniser": "bpe", "vocabulary": 270}
    model = chalklm.train(tmp_path / "two.csv", preset="tiny", column="second", **options)
    seen = model.look("the dog")
    assert "".join(seen.tokens).endswith("the dog") and seen.logits.shape == (270,)
    assert [state.shape for state in seen.states] == [(16,)] * 2
    assert [weights.shape for weights in seen.attention] == [(2, len(seen.tokens))] * 2
    np.testing.assert_allclose(seen.attention[0].sum(1), 1, atol=1e-5)
    assert abs(model.look("the dog", off=[0]).logits - seen.logits).max() > 1e-4
