"""Writes the models tests/model/data/jax_*, with JAX's own answers. Needs JAX and TensorFlow 2.19."""

import shutil
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import tensorflow as tf

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "bench"))
import jax_models as models

# Otherwise a module records the paths of the files that were traced.
jax.config.update("jax_traceback_in_locations_limit", 0)


def mlp(weights, x):
    for matrix, bias in weights:
        x = jnp.tanh(x @ matrix + bias)
    return {"best": x.argmax(-1), "scores": jax.nn.softmax(x)}


def convnet(weights, x):
    for kernel in weights["kernels"]:
        x = jax.lax.conv_general_dilated(
            x, kernel, (2, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC")
        )
        window = (1, 2, 2, 1)
        x = jax.lax.reduce_window(
            jax.nn.relu(x), -np.inf, jax.lax.max, window, window, "SAME"
        )
    return {"features": x.transpose(0, 3, 1, 2), "y": x.mean((1, 2)) @ weights["head"]}


def by_platform(weights, x):
    factor = jax.lax.platform_dependent(
        tpu=lambda: np.float32(5), cpu=lambda: np.float32(7), cuda=lambda: np.float32(9)
    )
    return {"y": x * weights[0] * factor}


def write(name, network, weights, inputs, shape=None, **options):
    folder = ROOT / "tests/model/data" / f"jax_{name}"
    shutil.rmtree(folder, ignore_errors=True)
    spec = tf.TensorSpec(shape or inputs[0].shape, inputs[0].dtype, "x")
    models.export(folder, network, weights, spec, **options)
    (folder / "fingerprint.pb").unlink()
    (folder / "assets").rmdir()
    (folder / "cases").mkdir()
    for number, x in enumerate(inputs):
        np.save(folder / f"cases/{number}.in.x.npy", x)
        for key, value in jax.jit(network)(weights, x).items():
            np.save(folder / f"cases/{number}.out.{key}.npy", value)


def main():
    normal, weight = models.normal, models.weight
    layers = [(weight(6, 9), normal(9)), (weight(9, 4), normal(4))]
    write("mlp", mlp, layers, [normal(3, 6), normal(3, 6)])
    kernels = {"kernels": [weight(3, 3, 2, 5), weight(3, 2, 5, 6)], "head": weight(6, 3)}
    write("convnet", convnet, kernels, [normal(2, 19, 9, 2), normal(2, 19, 9, 2)])
    ids = list(models.rng.integers(20, size=(2, 2, 7), dtype="int32"))
    write("transformer", models.transformer, models.transformer_weights(20, 8, 2), ids)
    platforms = {"native_serialization_platforms": ["tpu", "cpu", "cuda"]}
    write("platforms", by_platform, [normal(3)], [normal(3)], **platforms)
    any_batch = {"polymorphic_shapes": [None, "b, 6"]}
    write("any_batch", mlp, layers, [normal(3, 6)], (None, 6), **any_batch)


main()
