import numpy as np
import pytest
import torch

from relmark.neural.kgred import inconsistency, matcher
from relmark.neural.pretrained.encoder import Encoder
from relmark.neural.student.network import pooled
from relmark.neural.student.ridge import Scaler


@pytest.fixture(scope="module")
def space(settings, toy, cache):
    encodings = Encoder(settings.encoder, 0.5, 12, "auto").encode(toy.candidates, cache)
    features = pooled(encodings, np.arange(len(encodings)), matcher.parts)
    scaler = Scaler.fit(features)
    start = torch.randn(scaler.mean.size, 8, generator=torch.Generator().manual_seed(0))
    return encodings, scaler, matcher.standardise(scaler, features), start


def test_sentences_and_rules_share_one_space(space):
    encodings, scaler, features, projection = space
    words = matcher.project(scaler, projection, encodings.batch(np.arange(20)))
    assert words.plain().numpy() == pytest.approx(features[:20] @ projection.numpy(), abs=1e-3)


def test_attention_finds_the_word_that_suits_each_rule():
    words = matcher.Words(torch.zeros(1, 2), torch.eye(2)[None], torch.full((1, 2), 0.5))
    assert (words.attended(torch.eye(2)) > 0.95).all()  # the plain mean scores 0.71 with either


def test_the_margin_loss_brings_sentences_to_their_own_rules(space, toy):
    encodings, scaler, features, projection = space
    rows, labels = np.arange(len(features)), np.unique(toy.gold, return_inverse=True)[1]
    rules = np.stack([features[labels == label].mean(0) for label in range(3)]), np.arange(3)

    def margin(projection):
        vectors = torch.nn.functional.normalize(torch.tensor(rules[0]) @ projection)
        scores = matcher.project(scaler, projection, encodings.batch(rows)).attended(vectors)
        return (scores[rows, labels] - scores.mean(1)).mean()

    trained = matcher.train(
        projection, scaler, encodings, (rows, labels), rules, 30, np.random.default_rng(0)
    )
    assert margin(trained) > margin(projection) + 0.1


def test_a_mislabelled_rule_is_the_most_inconsistent():
    random, labels = np.random.default_rng(0), np.repeat([0, 1], 20)
    features = (random.normal(size=(2, 50))[labels] + 0.3 * random.normal(size=(40, 50))).astype(np.float32)
    vectors = inconsistency.contrastive(features, random)
    labels[3] = 1
    assert inconsistency.among_rules(vectors, labels, np.eye(2, dtype=bool)).argmax() == 3
    near_first = np.arange(39) < 19
    scores = [
        inconsistency.among_matches(vectors[0], vectors[1:], agree) for agree in (near_first, ~near_first)
    ]
    assert scores[0] < scores[1]
