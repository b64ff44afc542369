"""Writes the models, checkpoints and .npy files under data/, with TensorFlow's answers.

    python make_fixtures.py [NAME...]

Needs TensorFlow 2.19. Case N of a model is cases/N.in.NAME.npy and cases/N.out.NAME.npy.
"""

import os
import shutil
import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers
from tensorflow.core.protobuf import meta_graph_pb2, saved_model_pb2

v1 = tf.compat.v1
rng = np.random.default_rng(0)

NUMERIC_TYPES = ["float16", "float32", "float64", "complex64", "complex128", "bool"]
NUMERIC_TYPES += [
    f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)
]


def normal(*shape):
    return rng.normal(size=shape).astype("float32")


def record(name, cases):
    os.remove(f"{name}/fingerprint.pb")
    os.rmdir(f"{name}/assets")
    os.mkdir(f"{name}/cases")
    loaded = tf.saved_model.load(name)
    for number, inputs in enumerate(cases):
        tensors = {key: tf.constant(value) for key, value in inputs.items()}
        outputs = loaded.signatures["serving_default"](**tensors)
        for side, values in ("in", inputs), ("out", outputs):
            for key, value in values.items():
                array = np.asarray(value)
                array = array.astype("S") if array.dtype == object else array
                np.save(f"{name}/cases/{number}.{side}.{key}.npy", array)


def export_keras(name, inputs, outputs, cases):
    model = keras.Model(inputs, outputs, name="m")
    for weight in model.weights:
        if len(weight.shape) == 1:
            positive = weight.name in ("gamma", "moving_variance")
            weight.assign(
                rng.uniform(
                    0.5 if positive else -0.5, 1.5 if positive else 0.5, weight.shape
                )
            )
    archive = keras.export.ExportArchive()
    archive.track(model)
    archive.add_endpoint(
        "serving_default",
        lambda *values: model(list(values) if len(values) > 1 else values[0]),
        [tf.TensorSpec(x.shape, x.dtype, x.name) for x in keras.tree.flatten(inputs)],
    )
    archive.write_out(name, verbose=False)
    record(name, cases)


def convnet():
    image = keras.Input((None, None, 3), name="image")
    x = layers.Conv2D(10, 3, strides=2, padding="same", use_bias=False)(image)
    x = layers.ReLU(6)(layers.BatchNormalization()(x))
    branch = layers.DepthwiseConv2D(3, padding="same", activation="swish")(x)
    x = layers.ReLU()(x + layers.Conv2D(10, 1)(branch))
    x = layers.Concatenate()([layers.MaxPool2D()(x), layers.AveragePooling2D(2)(x)])
    features = layers.GlobalAveragePooling2D()(x)
    outputs = {"features": features, "scores": layers.Dense(5, "softmax")(features)}
    sizes = [(1, 12, 12), (3, 12, 12), (2, 9, 15)]
    export_keras(
        "convnet", image, outputs, [{"image": normal(*size, 3)} for size in sizes]
    )


def attention():
    ids = keras.Input((None,), dtype="int32", name="ids")
    mask = keras.Input((None,), dtype="bool", name="mask")
    x = layers.Embedding(20, 12, embeddings_initializer="he_normal")(ids)
    attended = layers.MultiHeadAttention(3, 4)(x, x, attention_mask=mask[:, None, :])
    x = layers.LayerNormalization()(x + attended)
    outputs = {"states": x + layers.Dense(12, "gelu")(x)}
    cases = [
        {
            "ids": rng.integers(20, size=size, dtype="int32"),
            "mask": rng.random(size) < 0.8,
        }
        for size in [(1, 7), (3, 7), (2, 18)]
    ]
    export_keras("attention", [ids, mask], outputs, cases)


def bilstm():
    series = keras.Input((None, 3), name="series")
    outputs = {
        "states": layers.Bidirectional(layers.LSTM(5, return_sequences=True))(series)
    }
    cases = [{"series": normal(*size, 3)} for size in [(1, 6), (4, 6), (2, 1), (1, 11)]]
    export_keras("bilstm", series, outputs, cases)


def branches():
    """If, Case, a loop whose length depends on the data, and strings."""
    module = tf.Module()
    module.weights = tf.Variable(normal(3, 3))
    module.words = tf.Variable(["zero", "", "a word too long to be stored inline"])

    @tf.function(
        input_signature=[
            tf.TensorSpec([None, 3], tf.float32, "x"),
            tf.TensorSpec([], tf.int32, "which"),
            tf.TensorSpec([None], tf.string, "note"),
        ]
    )
    def serve(x, which, note):
        y = tf.cond(tf.reduce_sum(x) > 0, lambda: x @ module.weights, lambda: -x)
        y = tf.switch_case(which, [lambda: y + 1, lambda: tf.tanh(y), lambda: y * y])
        steps, _ = tf.while_loop(
            lambda _, size: size < 100,
            lambda n, size: (n + 1, size * 2),
            (0, tf.reduce_max(abs(y))),
        )
        return {
            "y": y,
            "steps": steps,
            "words": tf.concat([note, module.words[which:]], 0),
        }

    tf.saved_model.save(module, "branches", serve)
    cases = [
        {
            "x": sign * abs(normal(rows, 3)),
            "which": np.int32(which),
            "note": np.array([b"hi"] * rows),
        }
        for sign, which, rows in [(1, 0, 1), (-1, 1, 2), (1, 2, 2), (-1, 0, 1)]
    ]
    record("branches", cases)


def updating():
    """predict(x) is x @ (2 * weights) + bias. The other signatures change those."""
    module = tf.Module()
    module.weights = tf.Variable([[1.0, 2.0], [3.0, 4.0]])
    module.bias = tf.Variable([10.0, 20.0])

    def function(body, shape):
        return tf.function(
            body, input_signature=[tf.TensorSpec(shape, tf.float32, "x")]
        )

    signatures = {
        "predict": function(
            lambda x: {"y": x @ (2 * module.weights) + module.bias}, [None, 2]
        ),
        "set_weights": function(lambda x: {"y": module.weights.assign(x)}, [2, 2]),
        "add_to_bias": function(lambda x: {"y": module.bias.assign_add(x)}, [2]),
    }
    tf.saved_model.save(module, "updating", signatures)
    os.remove("updating/fingerprint.pb")
    os.rmdir("updating/assets")


def tunable():
    """y = steps(table[ids] * scale) * frozen, where steps rounds but claims the slope 3 * x."""
    module = tf.Module()
    module.table = tf.Variable([1.0, 2.0, 3.0], name="table")
    # Both are called Variable.
    module.scale = tf.Variable(2.0)
    module.frozen = tf.Variable(10.0, trainable=False)
    Path("notes.txt").write_text("note\n")
    module.notes = tf.saved_model.Asset("notes.txt")

    @tf.custom_gradient
    def steps(x):
        slope = 3 * x
        return tf.round(x), lambda dy: dy * slope

    @tf.function(input_signature=[tf.TensorSpec([None], tf.int32, "ids")])
    def serve(ids):
        return {"y": steps(tf.gather(module.table, ids) * module.scale) * module.frozen}

    tf.saved_model.save(module, "tunable", serve)
    os.remove("notes.txt")


def add_graph(model, tags, signatures):
    """Adds the default graph as TensorFlow 1 would, but without the ops that save."""
    meta = model.meta_graphs.add(graph_def=v1.get_default_graph().as_graph_def())
    meta.meta_info_def.tags.extend(tags)
    for name, (inputs, outputs) in signatures.items():
        meta.signature_def[name].CopyFrom(
            v1.saved_model.predict_signature_def(inputs, outputs)
        )
    return meta


def write_model(name, model):
    os.makedirs(name, exist_ok=True)
    Path(name, "saved_model.pb").write_bytes(
        model.SerializeToString(deterministic=True)
    )


def legacy():
    """Graphs that restore `scale`, and whose init op stores the path of an asset."""
    model = saved_model_pb2.SavedModel(saved_model_schema_version=1)
    graphs = {
        "legacy_init_op": ["serve"],
        "saved_model_main_op": ["serve", "gpu"],
        None: ["eval"],
    }
    for offset, (collection, tags) in enumerate(graphs.items()):
        with tf.Graph().as_default():
            scale = tf.raw_ops.VarHandleOp(
                dtype=tf.float32, shape=[], shared_name="scale"
            )
            path = tf.raw_ops.VarHandleOp(dtype=tf.string, shape=[], shared_name="path")
            prefix, asset = tf.constant("model"), tf.constant("words.txt")
            (saved,) = tf.raw_ops.RestoreV2(
                prefix=prefix,
                tensor_names=["scale"],
                shape_and_slices=[""],
                dtypes=[tf.float32],
            )
            restore = tf.raw_ops.AssignVariableOp(resource=scale, value=saved)
            init = tf.raw_ops.AssignVariableOp(resource=path, value=asset)
            x = v1.placeholder(tf.float32, [None], "x")
            shift = v1.placeholder_with_default(float(offset), [], "shift")
            scaled = x * tf.raw_ops.ReadVariableOp(resource=scale, dtype=tf.float32)
            outputs = {
                "y": tf.add(scaled, shift, "y"),
                "path": tf.raw_ops.ReadVariableOp(
                    resource=path, dtype=tf.string, name="path"
                ),
            }
            meta = add_graph(
                model, tags, {"serving_default": ({"x": x, "shift": shift}, outputs)}
            )
        meta.saver_def.filename_tensor_name = prefix.name
        meta.saver_def.restore_op_name = restore.name
        asset_file = meta_graph_pb2.AssetFileDef(
            filename="words.txt", tensor_info={"name": asset.name}
        )
        if collection:
            meta.collection_def[collection].node_list.value.append(init.name)
            meta.collection_def["saved_model_assets"].any_list.value.add().Pack(
                asset_file
            )
        else:
            meta.signature_def["__saved_model_init_op"].outputs[
                "__saved_model_init_op"
            ].name = init.name
            meta.asset_file_def.append(asset_file)
    write_model("legacy", model)
    os.mkdir("legacy/assets")
    Path("legacy/assets/words.txt").write_text("word\n")
    save("legacy/variables/variables", {"scale": np.float32(3)})


def frames():
    """TensorFlow 1's loops, inside each other and inside branches, on reference variables."""
    v1.disable_control_flow_v2()
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [None, 3], "x")
        n = v1.placeholder(tf.int32, [], "n")
        weights = v1.Variable(normal(3, 3), use_resource=False)

        def step(t, state, states):
            def repeat():
                return tf.while_loop(
                    lambda j, _: j < t,
                    lambda j, s: (j + 1, tf.tanh(s @ weights)),
                    (0, state),
                )[1]

            state = tf.cond(t % 2 > 0, repeat, lambda: state + x[t])
            return t + 1, state, states.write(t, state[0])

        rows = tf.shape(x)[0]
        start = 0, tf.zeros([1, 3]), tf.TensorArray(tf.float32, rows)
        states = tf.while_loop(lambda t, *_: t < rows, step, start)[2].stack()
        grown = tf.while_loop(
            lambda v: tf.size(v) < n,
            lambda v: [tf.concat([v, v * 2], 0)],
            [tf.ones([1])],
            [tf.TensorShape([None])],
        )[0]
        cases = [(n < 1, lambda: -x), (n < 4, lambda: x @ weights)]
        chosen = tf.case(cases, lambda: tf.map_fn(tf.reduce_max, x))
        session.run(weights.initializer)
        outputs = {"states": states, "grown": grown, "chosen": chosen}
        builder = v1.saved_model.Builder("frames")
        signature = v1.saved_model.predict_signature_def({"x": x, "n": n}, outputs)
        builder.add_meta_graph_and_variables(
            session, ["serve"], {"serving_default": signature}, saver=v1.train.Saver()
        )
        builder.save()
        os.mkdir("frames/cases")
        for number, (count, limit) in enumerate([(1, 0), (4, 3), (5, 9), (4, 1)]):
            inputs = {"x": normal(count, 3), "n": np.int32(limit)}
            answers = session.run(outputs, {x: inputs["x"], n: limit})
            for side, values in ("in", inputs), ("out", answers):
                for key, value in values.items():
                    np.save(f"frames/cases/{number}.{side}.{key}.npy", value)
    v1.enable_control_flow_v2()


def echo():
    """For each type, a signature of that name which returns its input."""
    model = saved_model_pb2.SavedModel(saved_model_schema_version=1)
    with tf.Graph().as_default():
        inputs = {
            name: v1.placeholder(name, None, name)
            for name in [*NUMERIC_TYPES, "string"]
        }
        add_graph(
            model,
            ["serve"],
            {k: ({"x": x}, {"y": tf.identity(x)}) for k, x in inputs.items()},
        )
    write_model("echo", model)


def save(prefix, tensors, slices=None):
    tf.raw_ops.SaveV2(
        prefix=prefix,
        tensor_names=list(tensors),
        shape_and_slices=slices or [""] * len(tensors),
        tensors=[tf.constant(value) for value in tensors.values()],
    )


def counting(dtype):
    """0, 1, 2, ... in shape [2,3,4], with the parts of a complex number counted one by one."""
    values = np.arange(24).reshape(2, 3, 4)
    return (
        2 * values + 1j * (2 * values + 1) if "complex" in dtype else values
    ).astype(dtype)


def checkpoint():
    """Two shards."""
    save("part/0", {f"layer/{name}": counting(name) for name in NUMERIC_TYPES})
    words = np.array([[b"", b"a\0b"], [b"x" * 200, b"end"]], object)
    others = {
        "words": words,
        "scalar": np.int64(-7),
        "empty": normal(2, 0),
        "sliced": normal(2),
    }
    save("part/1", others, ["", "", "", "4 0,2"])
    tf.raw_ops.MergeV2Checkpoints(
        checkpoint_prefixes=["part/0", "part/1"], destination_prefix="checkpoint/all"
    )


def arrays():
    def write(name, array, version=None):
        with open(f"npy/{name}.npy", "wb") as file:
            np.lib.format.write_array(file, np.asanyarray(array), version)

    os.mkdir("npy")
    for name in NUMERIC_TYPES:
        write(name, counting(name))
    for name in "float16", "float64", "int32", "complex64":
        swapped = counting(name).astype(np.dtype(name).newbyteorder(">"))
        write(f"{name}-big-endian-fortran", np.asfortranarray(swapped))
    write("float32-fortran", np.asfortranarray(counting("float32")))
    write("float32-version2", counting("float32"), (2, 0))
    write("float32-version3", counting("float32"), (3, 0))
    write("scalar", np.float32(2.5))
    write("vector", np.float32([1, np.nan, -3]))
    write("empty", np.zeros((2, 0, 3), "float32"))
    words = np.array(
        [
            ["", "a\0b"],
            ["\u00e9\u20ac\U0001f600", "a word too long to be stored inline"],
        ]
    )
    write("string", np.char.encode(words, "utf-8"))
    write("string-unicode", words)
    write(
        "string-big-endian-fortran",
        np.asfortranarray(words.astype(words.dtype.newbyteorder(">"))),
    )
    write("object", np.array([None]))
    write("structured", np.zeros(2, [("a", "i4"), ("b", "f4")]))
    write("dates", np.zeros(2, "datetime64[s]"))


if __name__ == "__main__":
    data = Path(__file__).with_name("data")
    for name in sys.argv[1:] or ["."]:
        shutil.rmtree(data / name, ignore_errors=True)
    data.mkdir(exist_ok=True)
    os.chdir(data)
    keras.utils.set_random_seed(0)
    for make in (
        convnet,
        attention,
        bilstm,
        branches,
        updating,
        tunable,
        legacy,
        frames,
        echo,
        checkpoint,
        arrays,
    ):
        if make.__name__ in sys.argv[1:] or not sys.argv[1:]:
            make()
