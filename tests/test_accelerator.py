"""Networks and encoders give on a GPU what they give on the CPU. Skipped without a GPU."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from sklearn.base import is_classifier
from sklearn.datasets import load_digits

import coensemble as ce
from coensemble._tables.encoders import embed_pictures, find_encoder
from coensemble.model_selection import hide_labels

pytestmark = pytest.mark.skipif(not torch.accelerator.is_available(), reason="needs a GPU")
NETWORKS = [
    cls for _, cls in ce.all_estimators() if ".neural." in cls.__module__ and is_classifier(cls())
]


@pytest.mark.parametrize("network", NETWORKS)
def test_a_network_is_as_accurate_as_on_the_cpu(network):
    X, truth = load_digits(return_X_y=True)
    y = hide_labels(truth, 0.2, random_state=0)
    there, here = (network(device=name, random_state=0).fit(X, y) for name in ("auto", "cpu"))
    assert there.device_.type != "cpu"
    # The devices draw different noise from one seed.
    assert there.score(X, truth) == pytest.approx(here.score(X, truth), abs=0.03)


def test_an_encoder_gives_the_vectors_of_the_cpu(tmp_path, monkeypatch):
    from PIL import Image
    from transformers import Dinov2Config, Dinov2Model

    Image.fromarray(np.random.default_rng(0).integers(0, 256, (64, 64, 3), "uint8")).save(
        tmp_path / "a.png"
    )
    vectors = []
    for name in ("there", "here"):
        torch.manual_seed(0)
        config = Dinov2Config(hidden_size=384, num_attention_heads=6)
        Dinov2Model(config).save_pretrained(tmp_path / name)
        # Different settings, so that the second is not taken for the first and left unloaded.
        settings = f'{{"image_mean": 0.5, "image_std": 0.5, "name": "{name}"}}'
        (tmp_path / name / "preprocessor_config.json").write_text(settings)
        before = torch.accelerator.memory_allocated()
        encoder = find_encoder(str(tmp_path / name), "picture", pytest.fail)
        vectors.append(embed_pictures(encoder, [str(tmp_path / "a.png")])[0])
        assert (torch.accelerator.memory_allocated() > before) == (name == "there")
        monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: None)
    assert_allclose(*vectors, atol=1e-3)
