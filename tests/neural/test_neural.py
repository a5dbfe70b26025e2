import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import blobs, communities, two_views
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_digits
from torch import nn

import coensemble as ce
from coensemble import graph
from coensemble.auto._candidates import NETWORKS
from coensemble.model_selection import hide_labels
from coensemble.neural import TableNoise, _embedding, _gan, _ladder, _loop, _vae
from coensemble.neural._autoencoder import Reconstruction
from coensemble.neural._classifier import Supervised
from coensemble.neural._graph_convolution import convolution
from coensemble.neural._mean_teacher import MeanTeacher
from coensemble.neural._pi_model import PiModel
from coensemble.neural._pretrained import Boltzmann, FineTuning
from coensemble.neural._pseudo_ensemble import PseudoEnsemble
from coensemble.neural._pseudo_label import PseudoLabel
from coensemble.neural._tangent import find_tangents
from coensemble.neural._temporal import TemporalEnsemble

QUICK = {"n_steps": 250, "hidden_layer_sizes": (32,), "learning_rate": 0.01, "random_state": 0}


def linear(weights, bias=0.0):
    weights = torch.tensor(weights, dtype=torch.float32)
    layer = nn.Linear(*weights.T.shape)
    layer.load_state_dict({"weight": weights, "bias": torch.zeros(len(weights)) + bias})
    return layer


def odds():
    """A network under which a row `log(r)` has the odds `1 : r`."""
    return linear([[0], [1]])


def batch(*ratios):
    """One labeled row at even odds, and rows with these odds."""
    rows, first = torch.arange(len(ratios)), torch.zeros(1, dtype=int)
    return _loop.Batch(torch.zeros(1, 1), first, torch.tensor(ratios).log()[:, None], first, rows)


def losses(objective, rows):
    return [each.item() for each in objective(rows)]


def test_the_consistency_losses_by_hand():
    # The noise turns odds of 1:3 into 1:1, and so a probability of 3/4 into 1/2.
    def flatten(x):
        return 0 * x

    assert_allclose(
        losses(PseudoLabel(odds(), flatten, 0.7), batch(3, 2)), np.log(2) * np.r_[1, 0.5], 1e-5
    )
    assert_allclose(losses(MeanTeacher(odds(), flatten, 0.9), batch(3))[1], 2 * 0.25**2, 1e-5)
    divergence = 0.75 * np.log(1.5) + 0.25 * np.log(0.5)
    assert_allclose(losses(PseudoEnsemble(odds(), flatten, 1), batch(3))[1], divergence, 1e-5)
    second_only = PiModel(odds(), lambda x: x * torch.tensor([[1.0], [1], [0]]))
    assert_allclose(losses(second_only, batch(3))[1], 2 * 0.25**2, 1e-5)


def test_the_balance_loss_from_the_early_shares_by_hand():
    objective = Supervised(odds(), None)
    objective.set_class_shares(torch.tensor([0.5, 0.5]), 2)

    def settle(ratio):
        return [objective.balance_loss(odds()(batch(ratio).u)).item() for _ in range(300)][-1]

    assert settle(3) == 0
    objective.progress, floor = 0.5, 0.85 / 4
    assert settle(3.5) == 0
    assert_allclose(settle(9), 2 * floor * np.log(floor / 0.1), 1e-3)


def test_the_pull_towards_the_pretrained_weights_by_hand():
    network = nn.Sequential(linear([[1]]), odds())
    objective = FineTuning(network, nn.Identity(), 4)
    for layer in network:
        layer.weight.data += 3
    assert losses(objective, batch(1))[1] == 9 / 4


def test_moving_averages_by_hand():
    temporal = TemporalEnsemble(odds(), nn.Identity(), 0.5, (1, 2))
    found = [losses(temporal, batch(ratio))[1] for ratio in (3, 1, 1)]
    assert_allclose(found, [0, 2 * 0.25**2, 2 * ((0.5 * 0.75 + 0.5) / 1.5 - 0.5) ** 2], 1e-5)
    teacher = MeanTeacher(odds(), nn.Identity(), 0.9)
    teacher.network.weight.data += 1
    teacher.after_step(1000)
    assert_allclose(teacher.predictor.weight.ravel(), [0.1, 1.1], 1e-6)


def test_the_unsupervised_losses_by_hand():
    # Doubling and then not undoing it leaves an error of x, and the encoder's slope is 2.
    autoencoder = Reconstruction(linear([[2]]), linear([[1]]), nn.Identity(), contraction=0.1)
    assert_allclose(losses(autoencoder, batch(np.e**3))[1], 9 + 0.1 * 4, 1e-6)
    energy = Boltzmann(linear([[2]], 1)).energy(torch.tensor([[3.0]]), torch.tensor([[4.0]]))
    assert energy.item() == (9 + 16) / 2 - 7 * 4
    own, near, far = torch.tensor([[[0.0, 0]], [[3, 4]], [[0, 0.25]]])
    assert_allclose(_embedding.contrastive_loss(own, near, far, 1).item(), 25 + 0.75**2)
    real, fake = torch.tensor([[[1.0, 2]], [[0.5, 0.5]]]).log()
    assert_allclose(_gan.extra_class_loss(real, fake).item(), -np.log(3 / 4 * 1 / 2), 1e-6)
    assert_allclose(_gan.negative_information(99 * torch.eye(2)).item(), -np.log(2), 1e-6)


def test_the_variational_bound_by_hand():
    model = _vae.Variational(1, 1, 1)
    model.encoder, model.decoder = linear([[1], [0]], torch.tensor([0, 1.0])), linear([[0]], 0.5)
    # The code has mean 2 and variance e, and the decoder answers 0.5 whatever it is.
    expected = (1.5**2 + 4 + np.e - 1 - 1) / 2
    assert_allclose(
        model.negative_elbo(torch.tensor([[2.0]]), torch.zeros(1, 0)).item(), expected, 1e-6
    )


def test_the_ladder_by_hand():
    combinator = _ladder.Combinator(1)
    combinator.coefficients.data[:, :, 0, 0] = torch.tensor(
        [[2, 0], [0, 0], [0, 0], [1, 0], [0, 0.5]]
    )
    # The mean is 2 * sigmoid(0) + 3, and the gate is a half.
    assert combinator(torch.tensor([[10.0]]), torch.tensor([[3.0]])).item() == 7
    # A new decoder answers 0, so a normalised layer costs 1 and the input its mean square.
    ladder = _ladder.Ladder([1, 1, 2], nn.Identity(), 0.1, [0.0, 0.0, 2.0])
    assert_allclose(losses(ladder, batch(np.e**3))[1], 2 * 9 / 2, 1e-5)


def test_the_convolution_by_hand():
    path = graph.given_graph(np.zeros((3, 1)), graph.read_edges([(0, 1), (1, 2)], 3))
    assert_allclose(convolution(path, 1).toarray()[0], [1 / 2, 1 / 6**0.5, 0], 1e-6)


def test_the_ramp_and_the_noise():
    assert_allclose([_loop.ramp(p) for p in (0, 0.2, 0.4, 1)], [np.exp(-5), np.exp(-1.25), 1, 1])
    x = torch.arange(20_000.0).reshape(-1, 2)
    with _loop.seeded(0, x.device):
        swapped, shaken = TableNoise(0, 0.25)(x), TableNoise(0.5, 0)(x)
    assert_allclose((swapped != x).float().mean(), 0.25, atol=0.02)
    assert_array_equal(swapped % 2, x % 2)
    assert_allclose((shaken - x).std(), 0.5, atol=0.02)


@pytest.mark.parametrize(
    "model",
    [
        ce.PseudoLabelClassifier(),
        ce.PiModelClassifier(),
        ce.PseudoEnsembleClassifier(),
        ce.TemporalEnsemblingClassifier(),
        ce.MeanTeacherClassifier(),
        ce.LadderClassifier(),
        ce.LadderClassifier(variant="gamma"),
        ce.EmbeddingRegularizedClassifier(),
        ce.EmbeddingRegularizedClassifier(layer="hidden"),
        ce.VAEClassifier(),
        ce.VAEClassifier(stacked=True),
        ce.GANClassifier(),
        ce.GANClassifier(variant="catgan"),
        ce.ManifoldTangentClassifier(),
    ],
    ids=repr,
)
def test_a_gain_on_two_clusters_in_many_noisy_columns(model):
    X, truth = two_views()
    y, model = hide_labels(truth, per_class=3, random_state=0), clone(model).set_params(**QUICK)
    if isinstance(model, ce.GANClassifier):
        # The generator has to learn before it can help.
        model.set_params(n_steps=700)
    plain = clone(model).set_params(unlabeled_weight=0)
    assert model.fit(X, y).score(X, truth) > plain.fit(X, y).score(X, truth) + 0.02


@pytest.mark.parametrize("pretraining", ["autoencoder", "rbm"])
def test_pretraining_helps_where_the_classes_are_the_main_structure(pretraining):
    truth = np.arange(1000) % 2
    X = np.random.default_rng(0).normal(size=(1000, 100)) + 0.5 * truth[:, None]
    y = hide_labels(truth, per_class=2, random_state=0)
    model = ce.PretrainedClassifier(**QUICK | {"hidden_layer_sizes": (4,)}, pretraining=pretraining)
    plain = clone(model).set_params(unlabeled_weight=0)
    assert model.fit(X, y).score(X, truth) > plain.fit(X, y).score(X, truth) + 0.02


@pytest.mark.parametrize("settings", [{}, {"contraction": 0.3, "noise": TableNoise(0, 0)}])
def test_an_autoencoder_finds_the_clusters(settings):
    X, truth = two_views()
    code = ce.Autoencoder(n_components=1, **QUICK, **settings).fit_transform(X)
    assert abs(np.corrcoef(code[:, 0], truth)[0, 1]) > 0.85


@pytest.mark.parametrize("early_stopping", [False, True])
def test_links_help_a_graph_convolution(early_stopping):
    X, edges, truth = communities()
    y, scores = hide_labels(truth, 0.2, random_state=0), []
    for weight in (0, 1):
        model = ce.GraphConvolutionClassifier(unlabeled_weight=weight, random_state=0)
        model.set_params(early_stopping=early_stopping).fit(X, y, graph=edges)
        scores.append(np.mean(model.transduction_ == truth))
    assert scores[0] < 0.8 < 0.9 < scores[1]


def test_own_module_and_noise_on_images():
    X, truth = load_digits(n_class=3, return_X_y=True)
    images, y = X.reshape(-1, 1, 8, 8) / 16, hide_labels(truth, random_state=0)
    with _loop.seeded(0, torch.device("cpu")):
        module = nn.Sequential(nn.Conv2d(1, 4, 3), nn.ReLU(True), nn.Flatten(), nn.Linear(144, 3))
    before, shapes = module[0].weight.clone(), set()

    def noise(x):
        shapes.add(x.shape[1:])
        return x + 0.1 * torch.randn_like(x)

    for cls in (ce.PseudoEnsembleClassifier, ce.GANClassifier, ce.EmbeddingRegularizedClassifier):
        model = cls(module=module, noise=noise, **QUICK | {"n_steps": 60})
        assert model.fit(images, y).score(images, truth) > 0.9
    assert shapes == {(1, 8, 8)}
    assert torch.equal(module[0].weight, before)
    with pytest.raises(ValueError, match="there are 2 classes"):
        model.fit(images, truth % 2)


def test_early_stopping_goes_back_to_the_best_state(capsys):
    X, y, _ = blobs(200, keep=0.5, spread=12)
    settings = QUICK | {"n_steps": 2000, "noise": nn.Identity(), "dropout": 0}
    model = ce.PiModelClassifier(early_stopping=True, verbose=True, **settings).fit(X, y)
    history = pd.DataFrame(model.history_)
    assert history.step.iloc[-1] < 2000
    assert history.validation.idxmin() < len(history) - 4
    assert "Training" in capsys.readouterr().err


def test_torch_is_left_as_it_was():
    X, y, _ = blobs()
    state = torch.get_rng_state()
    with torch.no_grad():
        ce.MeanTeacherClassifier(n_steps=5).fit(X, y)
        assert not torch.is_grad_enabled()
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.parametrize("candidate", NETWORKS, ids=repr)
def test_a_network_is_a_candidate_that_can_be_saved(tmp_path, candidate):
    X, y, truth = blobs()
    own = [ce.Candidate("neural", **candidate.settings, n_steps=40)]
    model = ce.AutoCoEnsembleClassifier(candidates=own, n_jobs=1).fit(X, y)
    model.save(tmp_path / "m")
    assert ce.load(tmp_path / "m").score(X, truth) > 0.95


WITHOUT_TORCH = """
import importlib.machinery, sys

class Finder(importlib.machinery.PathFinder):
    @classmethod
    def find_spec(cls, name, *others):
        return None if name == "torch" else super().find_spec(name, *others)

sys.meta_path[sys.meta_path.index(importlib.machinery.PathFinder)] = Finder
import coensemble
from coensemble import *
print(len(coensemble.all_estimators()))
coensemble.LadderClassifier
"""


def test_without_torch_the_rest_works_and_a_neural_name_says_what_to_install():
    result = subprocess.run([sys.executable, "-c", WITHOUT_TORCH], capture_output=True, text=True)
    others = [cls for _, cls in ce.all_estimators() if ".neural." not in cls.__module__]
    assert result.stdout.split() == [str(len(others))]
    assert "pip install 'coensemble[neural]'" in result.stderr


def test_tangents_of_a_linear_encoder_are_its_main_axes():
    layer = torch.nn.Linear(5, 3)
    tangents = find_tangents(layer, torch.randn(4, 5), 2)
    axes = torch.linalg.svd(layer.weight.detach())[2][:2]
    assert torch.allclose((tangents @ axes.T).abs(), torch.eye(2).expand(4, 2, 2), atol=1e-3)


def test_planetoid_labels_cliques_whose_rows_share_no_feature():
    truth = np.arange(20) // 10
    edges = [(i, j) for i in range(20) for j in range(i) if truth[i] == truth[j]]
    model = ce.PlanetoidClassifier(n_steps=200, noise=TableNoise(0, 0), random_state=0)
    model.fit(np.eye(20), np.where(np.arange(20) % 10, -1, truth), graph=edges)
    assert model.transduction_.tolist() == truth.tolist()


def test_a_network_uses_as_many_threads_as_it_is_given():
    seen, before = [], torch.get_num_threads()
    for n_jobs in (None, 2):
        model = ce.PiModelClassifier(
            n_steps=1,
            n_passes=3,
            n_jobs=n_jobs,
            noise=lambda x: seen.append((torch.get_num_threads(), len(x))) or x,
        )
        model.fit([[0], [1], [2]], [0, 1, -1])
    assert seen == [(1, 64 + 3 * 128), (2, 64 + 3 * 128)]
    assert torch.get_num_threads() == before


def test_aligned_guesses_return_to_the_early_class_shares():
    objective = PseudoLabel(odds(), None, 0.9, align=True)
    objective.set_class_shares(torch.tensor([0.5, 0.5]), 0)
    objective.progress = 1.0
    for _ in range(500):
        proba, thresholds = objective._aligned(torch.tensor([[0.8, 0.2]]))
    assert_allclose(proba, [[0.5, 0.5]], atol=1e-3)
    assert_allclose(thresholds, [0.9, 0.9], atol=1e-3)
