"""Mean Teacher against LAMDA-SSL's and a plain DataLoader loop, and every default's time."""

import argparse
import copy
from itertools import chain, repeat

import pandas as pd
import torch
from sklearn.base import is_classifier
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

import coensemble as ce
from benchmarks.common import add_peers, best_time, run_peer, show
from benchmarks.peer import EPOCHS, perceptron
from benchmarks.speed import generate, keep_a_tenth


def plain_loop(X, y):
    X, y = torch.tensor(X), torch.tensor(y)
    student = perceptron(64, 3)
    teacher = copy.deepcopy(student).eval()
    optimizer = torch.optim.AdamW(student.parameters(), 3e-3)
    labeled = DataLoader(TensorDataset(X[y >= 0], y[y >= 0]), 64, shuffle=True, drop_last=True)
    labeled = chain.from_iterable(repeat(labeled))
    for _ in range(EPOCHS):
        for [u] in DataLoader(TensorDataset(X), 128, shuffle=True, drop_last=True):
            x, classes = next(labeled)
            with torch.no_grad():
                targets = teacher(u).softmax(dim=1)
            loss = nn.functional.cross_entropy(student(x + 0.3 * torch.randn_like(x)), classes)
            proba = student(u + 0.3 * torch.randn_like(u)).softmax(dim=1)
            optimizer.zero_grad()
            (loss + nn.functional.mse_loss(proba, targets)).backward()
            optimizer.step()
            with torch.no_grad():
                for mean, new in zip(teacher.parameters(), student.parameters(), strict=True):
                    mean.lerp_(new, 0.03)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_peers(parser)
    args = parser.parse_args()
    X, truth = generate(5000, 64)
    y = keep_a_tenth(truth)
    ours = ce.MeanTeacherClassifier(n_steps=EPOCHS * (5000 // 128))
    ours.fit(X[:600], y[:600])
    epoch = {
        "ours": best_time(lambda: ours.fit(X, y))[0] / EPOCHS,
        "DataLoader": best_time(lambda: plain_loop(X, y))[0] / EPOCHS,
    }
    if args.lamda:
        [run] = run_peer(args.lamda, "lamda MeanTeacher", X, y[None])
        epoch["LAMDA-SSL"] = run["seconds"] / EPOCHS
        wrong = ours.transduction_[y < 0] != truth[y < 0], run["labels"] != truth[y < 0]
        print("Error, ours and LAMDA-SSL's:", *(f"{each.mean():.3f}" for each in wrong))
    show("Seconds per epoch on 5,000 x 64", pd.Series(epoch).round(4))
    seconds = {
        name: best_time(lambda cls=cls: cls().fit(X, y), 1)[0]
        for name, cls in ce.all_estimators()
        if ".neural." in cls.__module__ and is_classifier(cls())
    }
    show("Seconds per default fit", pd.Series(seconds).round(1))


if __name__ == "__main__":
    main()
