"""A linear model or a one-hidden-layer ReLU network, held in one flat vector.

One vector lets Adam, weight averaging and SAM each work in a few whole-array operations. A
matrix of such vectors is a stack of networks, and every array then has a first axis of runs.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from shiftaudit.models.robust.losses import Loss
from shiftaudit.runtime.arrays import Array, Floats


@dataclass(frozen=True, slots=True)
class Shape:
    inputs: int
    #: 0 for a linear model.
    hidden: int
    outputs: int

    @property
    def head_inputs(self) -> int:
        return self.hidden or self.inputs

    @property
    def weights(self) -> int:
        """How many of the parameters are weights. They come first, and biases after."""
        return self.inputs * self.hidden + self.head_inputs * self.outputs

    @property
    def size(self) -> int:
        return self.weights + self.hidden + self.outputs


class Layers:
    """A flat vector of parameters or of their gradients, with a view of each layer."""

    def __init__(self, shape: Shape, flat: Floats) -> None:
        body_end, runs = shape.inputs * shape.hidden, flat.shape[:-1]
        self.flat = flat
        self.weights = flat[..., : shape.weights]
        self.body = flat[..., :body_end].reshape(*runs, shape.inputs, shape.hidden)
        self.head = self.weights[..., body_end:].reshape(*runs, shape.head_inputs, shape.outputs)
        self.body_bias = flat[..., None, shape.weights : shape.weights + shape.hidden]
        self.head_bias = flat[..., None, shape.weights + shape.hidden :]


class Network:
    def __init__(self, shape: Shape, loss: Loss, parameters: Floats) -> None:
        self.shape = shape
        self.loss = loss
        self.parameters = Layers(shape, parameters)
        self.gradient = Layers(shape, np.zeros_like(parameters))

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickled one by one, the layers would no longer be views of the flat vector.
        return type(self), (self.shape, self.loss, self.parameters.flat)

    @classmethod
    def fresh(cls, shape: Shape, loss: Loss, runs: int, rng: np.random.Generator) -> Self:
        """A stack of networks that all start from the same weights."""
        network = cls(shape, loss, np.zeros((runs, shape.size), np.float32))
        if shape.hidden:
            for layer in (network.parameters.body, network.parameters.head):
                bound = np.sqrt(6 / sum(layer.shape[1:]))
                layer[:] = rng.uniform(-bound, bound, layer.shape[1:])
        return network

    def unstacked(self) -> list["Network"]:
        """Each network of a stack, as a view that follows its training."""
        return [Network(self.shape, self.loss, own) for own in self.parameters.flat]

    def at(self, parameters: Floats) -> "Network":
        """The same architecture with a copy of other parameters."""
        return Network(self.shape, self.loss, parameters.astype(self.parameters.flat.dtype))

    def embed(self, x: Floats) -> Floats:
        """What the last layer sees: the hidden units, or the inputs of a linear model."""
        if not self.shape.hidden:
            return x
        hidden: Floats = x @ self.parameters.body
        hidden += self.parameters.body_bias
        np.maximum(hidden, 0, out=hidden)
        return hidden

    def head(self, embedded: Floats) -> Floats:
        outputs: Floats = embedded @ self.parameters.head
        outputs += self.parameters.head_bias
        return outputs

    def outputs(self, x: Floats) -> Floats:
        return self.head(self.embed(x))

    def predict(self, x: Floats) -> Floats:
        return self.loss.predictions(self.outputs(x))

    def mean_loss(self, x: Floats, y: Array, weights: Floats | None = None) -> float:
        return float(np.average(self.loss.values(self.outputs(x), y), weights=weights))

    def backward(
        self, x: Floats, embedded: Floats, slopes: Floats, embedded_slopes: Floats | None = None
    ) -> None:
        """Fill `gradient`, given the objective's derivatives by the outputs and hidden units."""
        gradient, head = self.gradient, self.parameters.head
        np.matmul(embedded.mT, slopes, out=gradient.head)
        np.add.reduce(slopes, axis=-2, keepdims=True, out=gradient.head_bias)
        if not self.shape.hidden:
            return
        # NumPy's matrix product is slow over an axis of length 1.
        inner = slopes * head.mT if self.shape.outputs == 1 else slopes @ head.mT
        if embedded_slopes is not None:
            inner += embedded_slopes
        inner *= embedded > 0
        np.matmul(x.mT, inner, out=gradient.body)
        np.add.reduce(inner, axis=-2, keepdims=True, out=gradient.body_bias)
