"""Small JAX networks, exported with jax2tf. Run alone, it writes the transformer that bench/pjrt times.

    python jax_models.py FOLDER

Needs JAX and TensorFlow 2.19.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import tensorflow as tf
from jax.experimental import jax2tf

Network = Callable[[Any, Any], dict[str, Any]]
rng = np.random.default_rng(0)
HEADS = 4
# The newest that TensorFlow 2.19 can export.
jax.config.update("jax_export_calling_convention_version", 9)


def normal(*shape: int) -> np.ndarray:
    return rng.normal(size=shape).astype("float32")


def weight(*shape: int) -> np.ndarray:
    return normal(*shape) / np.float32(np.sqrt(np.prod(shape[:-1])))


def transformer_weights(words: int, width: int, depth: int) -> dict[str, Any]:
    layers = [
        {
            "qkv": weight(width, 3 * width),
            "out": weight(width, width),
            "up": weight(width, 4 * width),
            "down": weight(4 * width, width),
        }
        for _ in range(depth)
    ]
    return {"embedding": normal(words, width), "layers": layers}


def transformer(weights: dict[str, Any], ids: Any) -> dict[str, Any]:
    x = jnp.asarray(weights["embedding"])[ids]
    for layer in weights["layers"]:
        qkv = (jax.nn.standardize(x) @ layer["qkv"]).reshape(*ids.shape, 3 * HEADS, -1)
        attended = jax.nn.dot_product_attention(*jnp.split(qkv, 3, 2), is_causal=True)
        x = x + attended.reshape(x.shape) @ layer["out"]
        x = x + jax.nn.gelu(jax.nn.standardize(x) @ layer["up"]) @ layer["down"]
    return {"states": jax.nn.standardize(x)}


def export(
    folder: Path, network: Network, weights: Any, spec: tf.TensorSpec, **options: Any
) -> Any:
    """Returns the signature's concrete function."""
    module = tf.Module()
    module.weights = jax.tree.map(tf.Variable, weights)
    variables = jax.tree.unflatten(
        jax.tree.structure(weights), tf.nest.flatten(module.weights)
    )
    converted = jax2tf.convert(network, with_gradient=False, **options)
    serve = tf.function(lambda x: converted(variables, x), autograph=False)
    signature = serve.get_concrete_function(spec)
    tf.saved_model.save(module, str(folder), signatures=signature)
    return signature


def export_for_benchmark(folder: Path, width: int, depth: int, length: int) -> None:
    weights = transformer_weights(1000, width, depth)
    ids = rng.integers(1000, size=(1, length), dtype="int32")
    signature = export(folder, transformer, weights, tf.TensorSpec(ids.shape, "int32"))
    (call,) = (n for n in signature.graph.get_operations() if n.type == "XlaCallModule")
    (folder / "module.mlirbc").write_bytes(call.get_attr("module"))
    for number, argument in enumerate([*jax.tree.leaves(weights), ids]):
        np.save(folder / f"argument{number}.npy", argument)


if __name__ == "__main__":
    export_for_benchmark(Path(sys.argv[1]) / "large", 384, 6, 128)
    export_for_benchmark(Path(sys.argv[1]) / "small", 64, 2, 32)
