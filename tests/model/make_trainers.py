"""Writes models that train themselves under trainers/, with TensorFlow's results.

    python make_trainers.py [TEST_PROGRAM]

Needs TensorFlow 2.19. Given the path of training_test, it instead writes many more forms to a
temporary folder, runs the program on them, and has TensorFlow read the checkpoints that this saved.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers, optimizers

BATCHES, BATCH, CLASSES, STEPS, WORDS = 4, 6, 3, 40, 12


class RawAdam:
    """Adam by the Apply op, and Adagrad by the sparse one for an embedding."""

    def build(self, weights):
        self.variables = [tf.Variable(tf.zeros(w.shape) + 0.1) for w in weights for _ in "mv"]
        self.variables.append(tf.Variable(0.0))

    def apply(self, gradients, weights):
        step = self.variables[-1].assign_add(1)
        for i, (gradient, weight) in enumerate(zip(gradients, weights, strict=True)):
            var, m, v = (x.handle for x in (weight.value, *self.variables[2 * i : 2 * i + 2]))
            if isinstance(gradient, tf.IndexedSlices):
                rows, places = tf.unique(gradient.indices)
                sums = tf.math.unsorted_segment_sum(gradient.values, places, tf.size(rows))
                tf.raw_ops.ResourceSparseApplyAdagrad(
                    var=var, accum=v, lr=0.1, grad=sums, indices=rows
                )
                continue
            rates = {"beta1": 0.9, "beta2": 0.99, "lr": 0.05, "epsilon": 1e-7}
            powers = {"beta1_power": 0.9**step, "beta2_power": 0.99**step}
            tf.raw_ops.ResourceApplyAdam(var=var, m=m, v=v, grad=gradient, **rates, **powers)


def vectors(*parts):
    return [layers.Input((5,)), layers.Dense(9, "tanh"), *parts]


def images(*parts):
    return [layers.Input((8, 8, 2)), *parts, layers.GlobalAveragePooling2D()]


def words(*parts, **options):
    return [layers.Input((5,), dtype="int32"), layers.Embedding(WORDS, 4, **options), *parts]


def convolutional():
    parts = [layers.Conv2D(5, 3, padding="same", use_bias=False), layers.BatchNormalization()]
    parts += [layers.ReLU(), layers.MaxPool2D(), layers.DepthwiseConv2D(2), layers.Dropout(0.2)]
    return images(*parts), optimizers.Adam(0.01)


def attending():
    x = layers.Input((5, 4))
    y = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 3, dropout=0.1)(x, x))
    inner = keras.Model(x, layers.Dense(6, "gelu")(y))
    return words(inner, layers.GlobalMaxPool1D()), optimizers.SGD(0.05)


KEPT = {
    "convolutional": convolutional,
    "recurrent": lambda: (words(layers.LSTM(4)), optimizers.SGD(0.2, 0.9)),
    "raw": lambda: (words(layers.Flatten(), layers.Dense(7, "tanh")), RawAdam()),
}
DECAY = optimizers.schedules
MORE = {
    "attending": attending,
    "gru": lambda: (
        words(layers.Bidirectional(layers.GRU(3, dropout=0.1)), mask_zero=True),
        optimizers.Adam(0.01),
    ),
    "stacked": lambda: (
        words(layers.LSTM(4, return_sequences=True), layers.SimpleRNN(3)),
        optimizers.RMSprop(0.01),
    ),
    "temporal": lambda: (
        words(layers.Conv1D(4, 2, padding="causal", dilation_rate=2), layers.Flatten()),
        optimizers.Adagrad(0.1),
    ),
    "resizing": lambda: (
        images(
            layers.SeparableConv2D(4, 3, strides=2, activation="swish"),
            layers.Conv2DTranspose(4, 3, 2),
            layers.UpSampling2D(interpolation="bilinear"),
            layers.AveragePooling2D(2),
            layers.GroupNormalization(2),
            layers.PReLU(),
        ),
        optimizers.SGD(0.05, 0.9, nesterov=True),
    ),
    "wide": lambda: (
        [layers.Input((24, 24, 2))]
        + [layers.Conv2D(20, 3, padding=edge, activation="elu") for edge in ("same", "valid")]
        + [layers.GlobalAveragePooling2D(), layers.Dense(300), layers.Dense(300, "tanh")],
        optimizers.SGD(0.02),
    ),
    "amsgrad": lambda: (vectors(), optimizers.Adam(0.01, amsgrad=True, global_clipnorm=0.5)),
    "adamw": lambda: (vectors(), optimizers.AdamW(DECAY.CosineDecay(0.01, 30), use_ema=True)),
    "accumulating": lambda: (vectors(), optimizers.SGD(0.1, gradient_accumulation_steps=3)),
    "scaling": lambda: (vectors(), optimizers.LossScaleOptimizer(optimizers.SGD(0.1))),
    "centred": lambda: (vectors(), optimizers.RMSprop(0.01, momentum=0.5, centered=True)),
    "stepping": lambda: (
        vectors(layers.GaussianNoise(0.1), layers.Dense(4, kernel_regularizer="l2")),
        optimizers.SGD(DECAY.PiecewiseConstantDecay([10], [0.1, 0.01]), clipvalue=0.1),
    ),
}
for kind in "Adadelta", "Adafactor", "Adamax", "Ftrl", "Lamb", "Lion", "Nadam":
    MORE[kind] = lambda kind=kind: (words(layers.Flatten()), getattr(optimizers, kind)(0.01))


def export(folder, parts, optimizer):
    model = keras.Sequential([*parts, layers.Dense(CLASSES)], name="m")
    weights = model.trainable_variables
    optimizer.build(weights)
    scale = getattr(optimizer, "scale_loss", tf.identity)
    module = tf.Module()
    module.state = [getattr(x, "_value", x) for x in model.variables + optimizer.variables]
    checkpoint = tf.train.Checkpoint(module)
    samples = tf.TensorSpec(model.input_shape, model.inputs[0].dtype)

    @tf.function(input_signature=[samples, tf.TensorSpec([None], "int32")])
    def train(x, y):
        with tf.GradientTape() as tape:
            losses = keras.losses.sparse_categorical_crossentropy(y, model(x, training=True), True)
            loss = tf.reduce_mean(losses) + sum(model.losses)
            scaled = scale(loss)
        optimizer.apply(tape.gradient(scaled, weights), weights)
        return {"loss": loss}

    @tf.function(input_signature=[samples])
    def infer(x):
        return {"logits": model(x)}

    keys = [f"state/{i}/.ATTRIBUTES/VARIABLE_VALUE" for i in range(len(module.state))]

    @tf.function(input_signature=[tf.TensorSpec([], "string")])
    def save(path):
        if isinstance(optimizer, RawAdam):
            done = tf.raw_ops.SaveV2(
                prefix=path,
                tensor_names=keys,
                shape_and_slices=[""] * len(keys),
                tensors=module.state,
            )
            with tf.control_dependencies([done]):
                return {"path": tf.identity(path)}
        return {"path": checkpoint.write(path)}

    @tf.function(input_signature=[tf.TensorSpec([], "string")])
    def restore(path):
        types = [x.dtype for x in module.state]
        values = tf.raw_ops.RestoreV2(
            prefix=path, tensor_names=keys, shape_and_slices=[""] * len(keys), dtypes=types
        )
        for variable, value in zip(module.state, values, strict=True):
            variable.assign(value)
        return {"path": path}

    signatures = {"train": train, "infer": infer, "save": save, "restore": restore}
    tf.saved_model.save(module, str(folder), signatures)
    os.remove(folder / "fingerprint.pb")
    os.rmdir(folder / "assets")
    return samples


def record(folder, samples):
    """After each step come the logits of the first batch."""
    rng = np.random.default_rng(0)
    shape = (BATCHES, BATCH, *samples.shape[1:])
    x = rng.integers(0, WORDS, shape) if samples.dtype == "int32" else rng.normal(size=shape)
    x = x.astype(samples.dtype.name)
    y = rng.integers(0, CLASSES, (BATCHES, BATCH), "int32")
    loaded = tf.saved_model.load(str(folder))
    run = loaded.signatures
    run["infer"](x=x[0])
    run["save"](path=tf.constant(str(folder / "start")))
    losses, logits = [], []
    for step in range(STEPS):
        losses.append(run["train"](x=x[step % BATCHES], y=y[step % BATCHES])["loss"])
        logits.append(run["infer"](x=x[0])["logits"])
    for name, array in {"x": x, "y": y, "losses": losses, "logits": logits}.items():
        np.save(folder / name, array)


def check_saved(folder):
    loaded = tf.saved_model.load(str(folder))
    loaded.signatures["restore"](path=tf.constant(str(folder / "trained")))
    logits = loaded.signatures["infer"](x=np.load(folder / "x.npy")[0])["logits"]
    np.testing.assert_allclose(logits, np.load(folder / "logits.npy")[-1], 2e-3, 2e-3)


def write(root, designs):
    for name, design in designs.items():
        keras.utils.set_random_seed(0)
        shutil.rmtree(root / name, ignore_errors=True)
        record(root / name, export(root / name, *design()))
    return [root / name for name in designs]


if __name__ == "__main__":
    if sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            folders = write(Path(scratch), KEPT | MORE)
            subprocess.run([sys.argv[1], *folders], check=True)
            for written in folders:
                check_saved(written)
    else:
        write(Path(__file__).with_name("trainers"), KEPT)
