"""Writes the models that training.py times: python training_models.py FOLDER NAME...

Each has random weights and a `train` signature, which takes one step of a Keras optimiser.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from pathlib import Path

import keras
import tensorflow as tf
from keras import layers, optimizers

Design = tuple[list[keras.Layer], keras.Optimizer]


def dense(inputs: int, *sizes: int) -> list[keras.Layer]:
    return [layers.Input((inputs,)), *(layers.Dense(size, "relu") for size in sizes)]


def digits(first: int, second: int, side: int) -> list[keras.Layer]:
    parts = [layers.Input((28, 28, 1))]
    for width in first, second:
        parts += [layers.Conv2D(width, side, activation="relu"), layers.MaxPool2D()]
    return [*parts, layers.Flatten()]


def pictures(convolution: Callable[..., keras.Layer]) -> list[keras.Layer]:
    parts = [layers.Input((32, 32, 3))]
    for make, width in (layers.Conv2D, 32), (convolution, 64), (convolution, 128):
        parts += [make(width, 3, padding="same", use_bias=False), layers.BatchNormalization()]
        parts += [layers.ReLU(), layers.MaxPool2D()]
    return [*parts, layers.GlobalAveragePooling2D()]


MODELS: dict[str, Callable[[], Design]] = {
    "MLP-small": lambda: (dense(64, 128, 64), optimizers.Adam()),
    "MLP-medium": lambda: (dense(784, 256, 128), optimizers.SGD()),
    "MLP-large": lambda: (dense(784, 1024, 1024), optimizers.Adam()),
    "CNN-small": lambda: ([*digits(6, 16, 5), layers.Dense(84, "relu")], optimizers.SGD(0.01, 0.9)),
    "CNN-medium": lambda: (digits(32, 64, 3), optimizers.Adam()),
    "CNN-batch-norm": lambda: (pictures(layers.Conv2D), optimizers.SGD(0.01, 0.9)),
    "CNN-separable": lambda: (pictures(layers.SeparableConv2D), optimizers.RMSprop()),
}


def export(folder: Path, parts: list[keras.Layer], optimizer: keras.Optimizer) -> None:
    model = keras.Sequential([*parts, layers.Dense(10)])
    optimizer.build(model.trainable_variables)
    loss_of = keras.losses.SparseCategoricalCrossentropy(from_logits=True)

    @tf.function(input_signature=[tf.TensorSpec(model.input_shape), tf.TensorSpec([None], "int32")])
    def train(x: tf.Tensor, y: tf.Tensor) -> dict[str, tf.Tensor]:
        with tf.GradientTape() as tape:
            loss = loss_of(y, model(x, training=True))
        optimizer.apply(tape.gradient(loss, model.trainable_variables), model.trainable_variables)
        return {"loss": loss}

    module = tf.Module()
    module.state = [variable.value for variable in model.variables + optimizer.variables]
    tf.saved_model.save(module, str(folder / "model"), {"train": train})
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        described = tf.compat.v1.saved_model.load(session, ["serve"], str(folder / "model"))
    loss = described.signature_def["train"].outputs["loss"].name.split(":")[0]
    (folder / "about.json").write_text(json.dumps({"loss": loss, "shape": model.input_shape[1:]}))


if __name__ == "__main__":
    for name in sys.argv[2:]:
        keras.utils.set_random_seed(1)
        export(Path(sys.argv[1], name), *MODELS[name]())
