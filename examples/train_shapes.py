"""Trains the example model, which tells four shapes apart in a 24 x 24 grey picture.

    python train_shapes.py FOLDER

It draws its own pictures, and writes FOLDER/shapes (a SavedModel) and FOLDER/triangle.npy (a picture
that training never saw). Needs TensorFlow 2.19, and about a minute.
"""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tensorflow as tf  # type: ignore
from numpy.typing import NDArray

Plane = NDArray[np.float64]
Pictures = NDArray[np.float32]

SIZE = 24
BATCH = 64
STEPS = 4000

# Each is below 1 inside its shape, which is centred on the origin.
SHAPES: dict[str, Callable[[Plane, Plane], Plane]] = {
    "circle": lambda x, y: np.hypot(x, y) / 0.9,
    "cross": lambda x, y: np.maximum(
        np.minimum(abs(x), abs(y)) / 0.3, np.maximum(abs(x), abs(y))
    ),
    "square": lambda x, y: np.maximum(abs(x), abs(y)) / 0.75,
    "triangle": lambda x, y: np.maximum(2 * y, np.sqrt(3) * abs(x) - y),
}
LABELS = list(SHAPES)


def draw(label: str, rng: np.random.Generator) -> Pictures:
    """The shape at a random place, size, angle, brightness, blur and noise."""
    radius = rng.uniform(6, 10)
    top, left = rng.uniform(radius, SIZE - 1 - radius, 2)
    angle = rng.uniform(0, 2 * np.pi)
    rows, columns = np.mgrid[:SIZE, :SIZE]
    down, across = (rows - top) / radius, (columns - left) / radius
    x = across * np.cos(angle) + down * np.sin(angle)
    y = down * np.cos(angle) - across * np.sin(angle)
    sharpness = rng.choice([0.5, 1, 100])
    ink = np.clip((1 - SHAPES[label](x, y)) * radius * sharpness + 0.5, 0, 1)
    noise = rng.normal(0, rng.choice([0, 0.03, 0.08]), ink.shape)
    picture = ink * rng.uniform(0.6, 1) + noise
    return np.asarray(np.clip(picture, 0, 1)[..., None], dtype=np.float32)


def examples(
    count: int, rng: np.random.Generator
) -> tuple[Pictures, NDArray[np.int64]]:
    classes = rng.integers(len(LABELS), size=count)
    return np.stack([draw(LABELS[i], rng) for i in classes]), classes


class Classifier(tf.Module):  # type: ignore[misc]
    """Three convolutions, a global average and one dense layer."""

    def __init__(self, rng: np.random.Generator) -> None:
        shapes = [(3, 3, 1, 12), (3, 3, 12, 24), (3, 3, 24, 32), (32, len(LABELS))]
        self.kernels = [
            tf.Variable(
                rng.normal(0, np.sqrt(2 / np.prod(s[:-1])), s), dtype=tf.float32
            )
            for s in shapes
        ]
        self.biases = [tf.Variable(tf.zeros(s[-1])) for s in shapes]

    def logits(self, x: tf.Tensor) -> tf.Tensor:
        for layer in range(3):
            x = tf.nn.conv2d(x, self.kernels[layer], 1, "SAME")
            x = tf.nn.relu(tf.nn.bias_add(x, self.biases[layer]))
            x = (
                tf.nn.max_pool2d(x, 2, 2, "VALID")
                if layer < 2
                else tf.reduce_mean(x, [1, 2])
            )
        return tf.nn.bias_add(x @ self.kernels[3], self.biases[3])

    def classify(self, picture: tf.Tensor) -> dict[str, tf.Tensor]:
        probabilities = tf.nn.softmax(self.logits(picture))
        best = tf.argmax(probabilities, 1)
        return {"label": tf.gather(LABELS, best), "probabilities": probabilities}


def train(model: Classifier, rng: np.random.Generator) -> None:
    optimizer = tf.keras.optimizers.Adam(
        tf.keras.optimizers.schedules.CosineDecay(0.01, STEPS)
    )

    def step(pictures: tf.Tensor, classes: tf.Tensor) -> None:
        with tf.GradientTape() as tape:
            losses = tf.nn.sparse_softmax_cross_entropy_with_logits(
                classes, model.logits(pictures)
            )
            loss = tf.reduce_mean(losses)
        weights = model.trainable_variables
        optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))

    compiled_step = tf.function(step)
    for _ in range(STEPS):
        compiled_step(*examples(BATCH, rng))


def main(folder: Path) -> None:
    rng = np.random.default_rng(0)
    model = Classifier(rng)
    train(model, rng)
    pictures, classes = examples(2000, rng)
    print(
        f"accuracy on new pictures: {np.mean(np.argmax(model.logits(pictures), 1) == classes):.1%}"
    )

    target = folder / "shapes"
    shutil.rmtree(target, ignore_errors=True)
    picture = tf.TensorSpec([None, SIZE, SIZE, 1], tf.float32, "picture")
    tf.saved_model.save(
        model, str(target), tf.function(model.classify, input_signature=[picture])
    )
    (target / "fingerprint.pb").unlink()
    (target / "assets").rmdir()
    np.save(folder / "triangle.npy", draw("triangle", rng)[None])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
