"""A variant of the paper's ensemble: random decision stumps as members, weighed by the hinge loss."""

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

from gibbs_ref import Dataset, Ensemble, Samples, ensemble_profile


class Stumps:
    """Each member compares one column with that column's value in a random training sample."""

    def __init__(self, x: NDArray, count: int, seed: int = 0) -> None:
        random = np.random.default_rng(seed)
        self.columns = random.integers(x.shape[1], size=count)
        self.cuts = x[random.integers(len(x), size=count), self.columns]
        # The signs are random too: the Gibbs weights silence the stumps that point the wrong way.
        self.slopes = random.choice([-1, 1], size=count) / x.std(axis=0)[self.columns]

    def __call__(self, x: NDArray) -> NDArray:
        return (x[:, self.columns] - self.cuts) * self.slopes


def hinge(outputs: NDArray, targets: NDArray) -> NDArray:
    return np.maximum(1 - outputs * targets, 0)


def main() -> None:
    x, y = load_breast_cancer(return_X_y=True)
    x_train, x_test, y_train, y_test = train_test_split(x, y, stratify=y, random_state=0)
    stumps = Stumps(x_train, count=2000)

    profile = ensemble_profile(stumps, Dataset(Samples(x_train, y_train), Samples(x_test, y_test)), loss=hinge)
    ensemble = Ensemble.fit(stumps, x_train, y_train, loss=hinge)
    predicted = ensemble.predict(x_test, beta=profile.best_beta)

    print(f"beta, chosen on the training data: {profile.best_beta:g}")
    print(f"test loss of the best stump: {profile.best_single_test_loss:.3f}")
    print(f"test loss of the ensemble: {np.mean(predicted != y_test):.3f}")


if __name__ == "__main__":
    main()
