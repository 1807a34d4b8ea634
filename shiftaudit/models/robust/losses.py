"""What a network's outputs mean, and what they cost. Outputs are (runs ×) rows × width."""

from abc import ABC, abstractmethod

import numpy as np

from shiftaudit.runtime.arrays import Array, Floats, Ints


class Loss(ABC):
    #: How many outputs the network needs.
    width = 1
    #: A bound on the loss's second derivative.
    curvature = 1.0

    @abstractmethod
    def values(self, outputs: Floats, targets: Array) -> Floats:
        """Each row's loss."""

    @abstractmethod
    def slopes(self, outputs: Floats, targets: Array) -> Floats:
        """The derivative of each row's loss by its outputs, as a new array."""

    @abstractmethod
    def predictions(self, outputs: Floats) -> Floats:
        """Class probabilities (rows × classes), or a value for each row."""


class Logistic(Loss):
    """Cross-entropy of two classes, from one logit."""

    curvature = 0.25

    def values(self, outputs: Floats, targets: Array) -> Floats:
        against = np.where(targets, -outputs[..., 0], outputs[..., 0])
        losses: Floats = np.maximum(against, 0) + np.log1p(np.exp(-np.abs(against)))
        return losses

    def slopes(self, outputs: Floats, targets: Array) -> Floats:
        slopes = _sigmoid(outputs)
        slopes -= targets[..., None]
        return slopes

    def predictions(self, outputs: Floats) -> Floats:
        logits = outputs.astype(np.float64)
        return _sigmoid(np.hstack([-logits, logits]))


class Softmax(Loss):
    """Cross-entropy of any number of classes."""

    curvature = 0.5

    def __init__(self, classes: int) -> None:
        self.width = classes

    def values(self, outputs: Floats, targets: Array) -> Floats:
        shifted = outputs - outputs.max(axis=-1, keepdims=True)
        own = shifted.take(_own_places(outputs, targets))
        losses: Floats = np.log(np.exp(shifted).sum(axis=-1)) - own
        return losses

    def slopes(self, outputs: Floats, targets: Array) -> Floats:
        slopes = _softmax(outputs)
        slopes.flat[_own_places(outputs, targets)] -= 1
        return slopes

    def predictions(self, outputs: Floats) -> Floats:
        return _softmax(outputs.astype(np.float64))


class Squared(Loss):
    """Half the squared error in units of `scale`, so that one grid suits every target."""

    def __init__(self, centre: float, scale: float) -> None:
        self.centre = centre
        self.scale = scale

    def values(self, outputs: Floats, targets: Array) -> Floats:
        return 0.5 * self.slopes(outputs, targets)[..., 0] ** 2

    def slopes(self, outputs: Floats, targets: Array) -> Floats:
        wanted = (targets[..., None] - self.centre) / self.scale
        slopes: Floats = outputs - wanted.astype(outputs.dtype)
        return slopes

    def predictions(self, outputs: Floats) -> Floats:
        return self.centre + self.scale * outputs[:, 0].astype(np.float64)


def cross_entropy(classes: int) -> Loss:
    return Logistic() if classes == 2 else Softmax(classes)


def squared_error(targets: Floats) -> Loss:
    return Squared(float(targets.mean()), float(targets.std()) or 1.0)


def _own_places(outputs: Floats, classes: Ints) -> Ints:
    """Where each row's output for its own class is, in the flattened outputs."""
    return np.arange(0, outputs.size, outputs.shape[-1]).reshape(outputs.shape[:-1]) + classes


def _sigmoid(logits: Floats) -> Floats:
    # By way of tanh, which cannot overflow.
    chances: Floats = np.tanh(0.5 * logits)
    chances += 1
    chances *= 0.5
    return chances


def _softmax(logits: Floats) -> Floats:
    chances: Floats = np.exp(logits - logits.max(axis=-1, keepdims=True))
    chances /= chances.sum(axis=-1, keepdims=True)
    return chances
