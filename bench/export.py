"""Writes the models that compare.py times: python export.py FOLDER NAME

Each gets random weights, a sample, TensorFlow's answer, and a conversion for each peer.
"""

from __future__ import annotations

import contextlib
import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import applications, layers
from tensorflow.python.framework import convert_to_constants

VOCABULARY = 8000


def pictures(make: Callable[..., keras.Model], side: int) -> keras.Model:
    return make(input_shape=(side, side, 3), weights=None, classifier_activation=None)


def transformer(x: keras.KerasTensor, depth: int, heads: int) -> keras.KerasTensor:
    size = x.shape[-1]
    for _ in range(depth):
        attended = layers.MultiHeadAttention(num_heads=heads, key_dim=size // heads)(x, x)
        x = layers.LayerNormalization()(attended + x)
        widened = layers.Dense(size * 4, activation="gelu")(x)
        x = layers.LayerNormalization()(layers.Dense(size)(widened) + x)
    return x


def text_encoder() -> keras.Model:
    words = layers.Input(shape=(128,), dtype="int32")
    return keras.Model(words, transformer(layers.Embedding(30522, 384)(words), 6, 12))


def vision_transformer() -> keras.Model:
    picture = layers.Input(shape=(224, 224, 3))
    patches = layers.Reshape((-1, 192))(layers.Conv2D(192, 16, strides=16)(picture))
    return keras.Model(picture, layers.GlobalAveragePooling1D()(transformer(patches, 6, 3)))


def u_shape(x: keras.KerasTensor, width: int) -> keras.KerasTensor:
    def stage(y: keras.KerasTensor) -> keras.KerasTensor:
        y = layers.Conv2D(width, 3, padding="same", activation="relu")(y)
        return layers.Conv2D(width, 3, padding="same", activation="relu")(y)

    x = stage(x)
    if width == 128:
        return x
    below = u_shape(layers.MaxPool2D()(x), 2 * width)
    return stage(layers.concatenate([layers.Conv2DTranspose(width, 2, 2)(below), x]))


def segmenter() -> keras.Model:
    picture = layers.Input(shape=(128, 128, 3))
    return keras.Model(picture, layers.Conv2D(2, 1)(u_shape(picture, 16)))


def wave_net() -> keras.Model:
    x = sound = layers.Input(shape=(4000, 1))
    x = layers.Conv1D(64, 3, padding="causal")(x)
    for level in range(6):
        signal, gate = (
            layers.Conv1D(64, 3, padding="causal", dilation_rate=2**level, activation=curve)(x)
            for curve in ("tanh", "sigmoid")
        )
        x = layers.Conv1D(64, 1)(signal * gate) + x
    return keras.Model(sound, layers.GlobalAveragePooling1D()(x))


def stack(shape: tuple[int, ...], *parts: keras.Layer, dtype: str = "float32") -> keras.Model:
    return keras.Sequential([layers.Input(shape=shape, dtype=dtype), *parts])


MODELS: dict[str, Callable[[], keras.Model]] = {
    "ResNet-50": lambda: pictures(applications.ResNet50, 224),
    "MobileNetV2": lambda: pictures(applications.MobileNetV2, 224),
    "EfficientNet-B0": lambda: pictures(applications.EfficientNetB0, 224),
    "MiniLM": text_encoder,
    "U-Net": segmenter,
    "LSTM": lambda: stack(
        (100,),
        layers.Embedding(VOCABULARY, 64),
        layers.Bidirectional(layers.LSTM(128, return_sequences=True)),
        layers.LSTM(64),
        layers.Dense(8),
        dtype="int32",
    ),
    "MLP": lambda: stack(
        (32,), *(layers.Dense(size, "relu") for size in (128, 64, 32)), layers.Dense(4, "softmax")
    ),
    "DenseNet-121": lambda: pictures(applications.DenseNet121, 224),
    "InceptionV3": lambda: pictures(applications.InceptionV3, 299),
    "MobileNetV3": lambda: pictures(applications.MobileNetV3Large, 224),
    "ViT": vision_transformer,
    "GRU": lambda: stack((200, 40), layers.GRU(256, return_sequences=True), layers.GRU(256)),
    "WaveNet": wave_net,
}


def make_sample(model: keras.Model, count: int) -> np.ndarray:
    (entry,) = model.inputs
    noise = np.random.default_rng(1).random((count, *entry.shape[1:]))
    return (noise * VOCABULARY if entry.dtype == "int32" else noise).astype(entry.dtype)


def settle_batch_norms(model: keras.Model) -> None:
    """With their initial statistics the signal would fade into subnormal numbers."""
    for layer in model.layers:
        if isinstance(layer, layers.BatchNormalization):
            layer.momentum = 0
    model(make_sample(model, 4), training=True)


def convert(folder: Path, serve: tf.types.experimental.ConcreteFunction) -> None:
    """A peer that cannot take the model is left without a file."""
    frozen = convert_to_constants.convert_variables_to_constants_v2(serve, lower_control_flow=False)
    tf.io.write_graph(frozen.graph, str(folder), "graph.pb", as_text=False)
    to_onnx = ["-m", "tf2onnx.convert", "--saved-model", "model", "--output", "model.onnx"]
    subprocess.run([sys.executable, *to_onnx], cwd=folder, capture_output=True, check=False)
    with contextlib.suppress(Exception):
        converter = tf.lite.TFLiteConverter.from_saved_model(str(folder / "model"))
        (folder / "model.tflite").write_bytes(converter.convert())


def export(folder: Path, model: keras.Model) -> None:
    settle_batch_norms(model)
    model.export(str(folder / "model"), verbose=False)
    sample = make_sample(model, 1)
    np.save(folder / "sample.npy", sample)
    np.save(folder / "answer.npy", model(sample).numpy())
    loaded = tf.saved_model.load(str(folder / "model"))
    convert(folder, loaded.signatures["serving_default"])
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        described = tf.compat.v1.saved_model.load(session, ["serve"], str(folder / "model"))
    signature = described.signature_def["serving_default"]
    ports = [*signature.inputs.values(), *signature.outputs.values()]
    (folder / "nodes.json").write_text(json.dumps([port.name.split(":")[0] for port in ports]))


if __name__ == "__main__":
    keras.utils.set_random_seed(1)
    export(Path(sys.argv[1], sys.argv[2]), MODELS[sys.argv[2]]())
