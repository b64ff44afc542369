"""Writes answers/FAMILY.cases: small graphs, each with the results that TensorFlow gives.

    python record_answers.py

Needs TensorFlow 2.19 and Pillow. A file is a series of GraphDefs, each after its size in four
bytes. In each, node `result_N` must equal the constant `expected_N`, and the constants whose names
start with `input` may also be fed.
"""

import gzip
import inspect
import io
import struct
import zlib
from pathlib import Path

import numpy as np
import tensorflow as tf
from PIL import Image
from tensorflow.python.framework import op_def_registry

v1 = tf.compat.v1
rng = np.random.default_rng(0)
recorded = []


def normal(*shape):
    return rng.normal(size=shape).astype("float32")


def unit(*shape):
    return rng.uniform(0.05, 0.95, shape).astype("float32")


def ints(limit, *shape):
    return rng.integers(0, limit, shape).astype("int32")


def longs(*values):
    return np.array(values, "int64")


def waves(*shape):
    return (normal(*shape) + 1j * normal(*shape)).astype("complex64")


def op(name, *inputs, **attrs):
    def operand(value, arg):
        if isinstance(value, tf.Tensor):
            return value
        return tf.constant(value, arg.type or None, name="input")

    function = getattr(tf.raw_ops, name)
    args = op_def_registry.get(name).input_arg
    keywords = list(inspect.signature(function).parameters)[: len(args)]
    for keyword, arg, value in zip(keywords, args, inputs, strict=True):
        is_list = arg.number_attr or arg.type_list_attr
        attrs[keyword] = (
            [operand(item, arg) for item in value] if is_list else operand(value, arg)
        )
    return function(**attrs)


def record(build):
    graph = tf.Graph()
    with graph.as_default(), v1.Session() as session:
        results = tf.nest.flatten(build())
        for i, (result, value) in enumerate(zip(results, session.run(results))):
            tf.identity(result, f"result_{i}")
            tf.constant(value, result.dtype.base_dtype, name=f"expected_{i}")
    recorded.append(graph.as_graph_def().SerializeToString(deterministic=True))


def cases(names, *inputs, keep=None, **attrs):
    """One for each name. `keep` is how many of the outputs are defined."""
    for name in names.split():
        record(lambda name=name: tf.nest.flatten(op(name, *inputs, **attrs))[:keep])


def after(effect, build):
    with tf.control_dependencies([effect]):
        return build()


def variable(value):
    handle = op("VarHandleOp", dtype=value.dtype, shape=value.shape, shared_name="v")
    assign = op("AssignVariableOp", handle, value)
    return after(assign, lambda: tf.identity(handle))


def changes(names, value, *inputs, **attrs):
    """Cases of ops whose first input is a variable of either kind, and which change it."""

    def change(name):
        if op_def_registry.get(name).input_arg[0].is_ref:
            ref = op("VariableV2", shape=value.shape, dtype=value.dtype)
            return op(name, op("Assign", ref, value), *inputs, **attrs)
        handle = variable(value)
        done = op(name, handle, *inputs, **attrs)
        state = after(done, lambda: op("ReadVariableOp", handle, dtype=value.dtype))
        return [state, done] if isinstance(done, tf.Tensor) else state

    for name in names.split():
        record(lambda name=name: change(name))


def arithmetic():
    cases("BesselI0 BesselI0e BesselI1 BesselI1e BesselJ0 BesselJ1", normal(6) * 4)
    cases("BesselK0 BesselK0e BesselK1 BesselK1e BesselY0 BesselY1", unit(6) * 9)
    cases("Digamma Lgamma", np.append(unit(5) * 30, np.float32(-2.5)))
    cases("Erfinv Ndtri", unit(6))
    cases("Igamma Igammac IgammaGradA RandomGammaGrad", unit(6) * 9, unit(6) * 9)
    cases("Zeta", unit(4) * 5 + 1, unit(4) * 3)
    cases("Polygamma", [0.0, 1, 2, 5], unit(4) * 3 + 1)
    cases("Betainc", unit(6) * 5, unit(6) * 9, unit(6))
    cases("Xdivy Xlog1py Xlogy NextAfter", [[0.0], [2]], [0.5, 3, 7])
    cases("ApproximateEqual", [1.0, 2, 3], [1.05, 2.2, 3], tolerance=0.1)
    cases("BitwiseAnd BitwiseOr BitwiseXor", ints(999, 5) - 500, ints(999, 2, 1))
    cases("LeftShift RightShift", np.int8([-128, 5, 77, -3]), np.int8([1, 9, -1, 3]))
    cases("Invert PopulationCount", np.int16([-1, 0, 12345]))
    cases("Angle ComplexAbs Conj Imag Real", waves(4))
    cases("Complex", normal(2, 1), normal(3))
    cases("Cross", normal(2, 3), normal(2, 3))
    cases("L2Loss BiasAddGrad", normal(2, 3, 4))
    cases("EuclideanNorm", normal(2, 3, 4), [0, 2])
    cases("LinSpace", 2.0, -1.0, 7)
    cases("CheckNumerics CheckNumericsV2", normal(3), message="here")
    cases("CumulativeLogsumexp", normal(3, 9), 1)
    cases("CumulativeLogsumexp", normal(3, 9), 0, exclusive=True, reverse=True)
    for value in 0.0, [0.0], "", "a":
        cases("ToBool", value)
    activations = "Elu LeakyRelu Relu Relu6 Selu Softplus Softsign"
    cases(
        " ".join(f"{name}Grad" for name in activations.split()),
        normal(9),
        normal(9) * 5,
    )
    for make in unit, waves:
        cases(
            "InvGrad ReciprocalGrad RsqrtGrad SigmoidGrad SqrtGrad TanhGrad",
            make(5),
            make(5),
        )
    cases("SoftmaxCrossEntropyWithLogits", normal(3, 5), unit(1, 5))
    cases("SparseSoftmaxCrossEntropyWithLogits", normal(3, 5), ints(5, 3))


def quantization():
    x, low, high = normal(4, 3) * 3, -unit(3), unit(3) * 4
    cases("FakeQuantWithMinMaxArgs", x, min=-1.3, max=2, num_bits=4)
    cases("FakeQuantWithMinMaxArgsGradient", normal(4, 3), x, min=-1.3, max=2)
    cases("FakeQuantWithMinMaxVars", x, -1.3, 2.0, narrow_range=True)
    cases("FakeQuantWithMinMaxVarsGradient", normal(4, 3), x, -1.3, 2.0)
    cases("FakeQuantWithMinMaxVarsPerChannel", x, low, high)
    cases("FakeQuantWithMinMaxVarsPerChannelGradient", normal(4, 3), x, low, high)
    cases("QuantizeAndDequantizeV2 QuantizeAndDequantizeV4", x, 0.0, 0.0, num_bits=5)
    cases("QuantizeAndDequantizeV3", x, -1.0, 2.0, 4)
    cases("QuantizeAndDequantizeV4Grad", normal(4, 3), x, -1.0, 2.0)
    for mode in "MIN_COMBINED", "MIN_FIRST", "SCALED":
        for dtype in tf.qint8, tf.quint8, tf.qint16:

            def there_and_back(mode=mode, dtype=dtype):
                packed = op("QuantizeV2", x, -3.0, 4.0, T=dtype, mode=mode)
                return op("Dequantize", *packed, mode=mode)

            record(there_and_back)


def arrays():
    x = normal(2, 3, 4)
    cases("BatchToSpace", normal(4, 2, 3, 2), [[0, 1], [1, 0]], block_size=2)
    cases("SpaceToBatch", normal(1, 3, 4, 2), [[0, 1], [1, 1]], block_size=2)
    cases("ConjugateTranspose", waves(2, 3, 2), [2, 0, 1])
    cases("ConjugateTranspose", waves(1, 3), [1, 0])
    cases("Reverse", x, [True, False, True])
    cases("Empty", [2, 3], dtype=tf.int32, init=True)
    for mode in "REFLECT", "SYMMETRIC":
        cases("MirrorPadGrad", normal(6, 7, 2), [[2, 1], [0, 3], [0, 0]], mode=mode)
    cases("Diag MatrixDiag MatrixDiagPart", normal(2, 3))
    cases("DiagPart", normal(2, 3, 2, 3))
    cases("MatrixDiagPartV2 MatrixDiagPartV3", x, [-1, 2], 9.0)
    cases("MatrixDiagV2 MatrixDiagV3", normal(2, 3), [0, 1], -1, -1, 9.0)
    cases("MatrixSetDiag", x, normal(2, 3))
    cases("MatrixSetDiagV2 MatrixSetDiagV3", x[0], normal(3, 3), [-1, 1])
    cases("InplaceAdd InplaceSub InplaceUpdate", normal(4, 3), [2, 0], normal(2, 3))
    bounds = [1, 3], [2, 0], [1, -2]
    cases("StridedSliceGrad", [3, 4], *bounds, normal(1, 2))
    cases("TensorStridedSliceUpdate", x[0], *bounds, normal(1, 2))
    changes(
        "StridedSliceAssign ResourceStridedSliceAssign", x[0], *bounds, normal(1, 2)
    )
    places, rows = [[2], [0], [2]], normal(3, 4)
    cases("ScatterNdNonAliasingAdd", x[0], places, rows)
    for kind in "Add", "Sub", "Max", "Min":
        cases(f"TensorScatter{kind}", x[0], places, rows)
        changes(f"ScatterNd{kind} ResourceScatterNd{kind}", x[0], places, rows)
    for kind in "Add", "Sub", "Max", "Min", "Mul", "Div":
        changes(f"Scatter{kind} ResourceScatter{kind}", x[0], [2, 0, 2], rows)
    changes("ScatterUpdate ResourceScatterUpdate", x[0], [2, 0], 7.0)
    changes(
        "ScatterNdUpdate ResourceScatterNdUpdate", x[0], [[1, 2], [0, 3]], normal(2)
    )
    record(lambda: op("ResourceGatherNd", variable(x), [[1, 2]], dtype=tf.float32))

    def optionals():
        full = op("OptionalFromValue", [x, "text"])
        types = {
            "output_types": [tf.float32, tf.string],
            "output_shapes": [x.shape, []],
        }
        return [op("OptionalHasValue", o) for o in (full, op("OptionalNone"))] + op(
            "OptionalGetValue", full, **types
        )

    record(optionals)


def indices():
    data, ids = normal(5, 2), [0, 0, 2, 2, 3]
    cases("SegmentMax SegmentMean SegmentMin SegmentProd SegmentSum", data, ids)
    for kind in "Max", "Min", "Prod", "Sum":
        cases(f"UnsortedSegment{kind}", data, [3, -1, 0, 3, 1], 5)
    for kind in "Mean", "SqrtN", "Sum":
        name, picked = f"SparseSegment{kind}", [4, 1, 4, 0, 2]
        cases(name, data, picked, ids)
        cases(f"{name}WithNumSegments", data, picked, ids, 6)
        cases(f"{name}Grad {name}GradV2", data[:4], picked, ids, 6)
    cases("Unique UniqueWithCounts", ["b", "", "b", "a", ""])
    cases("UniqueV2 UniqueWithCountsV2", ints(2, 2, 7), [1])
    cases("ListDiff", ints(6, 9), [1, 4])
    cases("LowerBound UpperBound", [[1, 3, 3, 8]], [[0, 3, 4, 9]])
    cases("Bucketize", [-1.0, 0, 0.5, 9], boundaries=[0, 0.5, 2])
    cases("InTopK", [[1.0, 3, 3], [5, 4, 3]], [2, 2], k=1)
    cases("InTopKV2", normal(4, 5), ints(5, 4), 2)
    cases("NthElement", normal(3, 7), 2, reverse=True)
    cases("HistogramFixedWidth", normal(30), [-1.0, 1], 5)
    cases("Bincount", ints(6, 9), 5, normal(9))
    cases("DenseBincount", ints(6, 2, 4), 5, normal(0), binary_output=True)
    cases("DenseCountSparseOutput", ints(4, 2, 5), normal(2, 5), binary_output=False)
    cases("DynamicPartition", data, [2, 0, 2, 0, 0], num_partitions=3)
    cases("DynamicStitch ParallelDynamicStitch", [[0, 2], [1]], [data[:2], data[2:3]])
    cases("BroadcastGradientArgs", [2, 1, 4], [3, 1])
    cases("ConcatOffset", 1, [[2, 3], [2, 5], [2, 1]])
    cases("UnravelIndex", [5, 11, 0], [3, 4])
    cases("DataFormatDimMap", [0, 1, -1, 3])
    cases("DataFormatVecPermute", ints(9, 4, 2))


PLACES, DENSE_SHAPE = longs([0, 0], [0, 2], [2, 1], [2, 3]), longs(3, 4)


def sparse():
    a = PLACES, normal(4), DENSE_SHAPE
    b = longs([0, 2], [1, 1], [2, 3]), normal(3), DENSE_SHAPE
    whole = PLACES, [3, 1, 0, 1], DENSE_SHAPE
    cases("SparseToDense", PLACES, DENSE_SHAPE, ["a", "b", "c", "d"], "-")
    cases("SparseAdd", *a, *b, 0.0)
    cases("SparseSparseMaximum SparseSparseMinimum", *a, *b)
    cases("SparseDenseCwiseAdd SparseDenseCwiseDiv SparseDenseCwiseMul", *a, unit(3, 1))
    cases("SparseTensorDenseAdd", *a, normal(3, 4))
    cases("SparseTensorDenseMatMul", *a, normal(2, 3), adjoint_a=True, adjoint_b=True)
    cases("SparseConcat", *zip(a, b), concat_dim=1)
    cases("SparseSplit", 1, *a, num_split=3)
    cases("SparseSlice", *a, [0, 1], [3, 2])
    cases("SparseReorder", PLACES[::-1], *a[1:])
    cases("SparseReshape", PLACES, DENSE_SHAPE, [-1, 2, 3])
    cases("SparseSoftmax", *a)
    for kind in "Max", "Sum":
        cases(f"SparseReduce{kind} SparseReduce{kind}Sparse", *a, [1])
    cases("SparseFillEmptyRows", *a, 9.0)
    cases("SparseFillEmptyRowsGrad RaggedFillEmptyRowsGrad", [0, 1, 3], normal(5))
    cases("SparseBincount", *whole, 3, normal(4))
    cases("SparseCountSparseOutput", *whole, normal(4), binary_output=False)
    cases("SetSize", *whole)
    other = b[0], [1, 5, 2], DENSE_SHAPE
    cases("EditDistance", *whole, longs([0, 0], [1, 0], [2, 0]), [1, 5, 2], [3, 1])
    for how in "a-b", "b-a", "intersection", "union":
        cases(
            "DenseToDenseSetOperation", ints(5, 3, 4), ints(5, 3, 2), set_operation=how
        )
        cases("DenseToSparseSetOperation", ints(5, 3, 2), *whole, set_operation=how)
        cases("SparseToSparseSetOperation", *whole, *other, set_operation=how)


def ragged():
    splits, values = [longs(0, 2, 2, 3), longs(0, 1, 3, 6)], normal(6, 2)
    cases("RaggedGather", splits, values, [[2, 0], [1, 0]], OUTPUT_RAGGED_RANK=3)
    cases("RaggedTensorToSparse", splits, values)
    cases(
        "RaggedTensorToTensor",
        [4, -1, 2, 2],
        values,
        9.0,
        splits,
        row_partition_types=["ROW_SPLITS"] * 2,
    )
    cases("RaggedRange", [0, 5, 3], [3, 0, 3], [1, -2, 1])
    cases("RaggedFillEmptyRows", [0, 0, 3], normal(3), 5, 9.0)
    cases("RaggedBincount", splits[1], ints(4, 6), 4, normal(6))
    cases(
        "RaggedCountSparseOutput", splits[1], ints(4, 6), normal(0), binary_output=True
    )

    def through_variants(depth, pick, inner, outer):
        rows = op(
            "RaggedTensorToVariant", splits[2 - depth :], values, batched_input=True
        )
        ranks = {"input_ragged_rank": inner, "output_ragged_rank": outer}
        return op(
            "RaggedTensorFromVariant",
            tf.gather(rows, pick),
            Tvalues=tf.float32,
            **ranks,
        )

    record(lambda: through_variants(2, 0, 1, 1))
    record(lambda: through_variants(2, [2, 1, 0, 0], 1, 2))
    record(lambda: through_variants(1, [[2, 1], [0, 0]], -1, 2))


def random():
    seed, key = [7, 11], (np.uint64([5]), np.uint64([2**64 - 1, 3]), 1)
    for dtype in tf.half, tf.float32, tf.float64:
        cases("RandomUniform", [9], dtype=dtype, seed=3, seed2=4)
    cases("RandomStandardNormal TruncatedNormal", [9], dtype=tf.float32, seed=3)
    cases("RandomUniformInt", [9], -5, 100, seed=3)
    cases("RandomShuffle", np.arange(9), seed=3)
    cases("Multinomial", normal(2, 5), 7, seed=3)
    for kind in "RandomUniform", "RandomNormal", "TruncatedNormal":
        cases(f"Stateless{kind}", [9], seed)
        cases(f"Stateless{kind}V2", [9], *key)
    cases("StatelessRandomUniformInt", [9], seed, -5, 100)
    cases("StatelessRandomUniformIntV2", [9], *key, -5, 100)
    cases("StatelessRandomUniformFullInt", [5], seed, dtype=tf.int64)
    cases("StatelessRandomUniformFullIntV2", [5], *key, dtype=tf.int32)
    cases("StatelessRandomGetKeyCounter StatelessRandomGetKeyCounterAlg", seed)
    cases("StatelessRandomGetAlg")
    cases("StatelessMultinomial", normal(2, 5), 7, seed)
    cases("StatelessShuffle", np.arange(9), *key)
    state = longs(1, 2, 3)
    changes(
        "StatefulUniform StatefulStandardNormalV2 StatefulTruncatedNormal",
        state,
        1,
        [9],
    )
    changes("StatefulUniformInt", state, 1, [9], -5, 100)
    changes("StatefulUniformFullInt", state, 1, [5], dtype=tf.int64)
    changes("RngReadAndSkip RngSkip", state, 1, 9)


def window(size, stride, padding, rank=2):
    return {
        "ksize": [1, *[size] * rank, 1],
        "strides": [1, *[stride] * rank, 1],
        "padding": padding,
    }


def windows():
    x, dy, steps = (
        normal(2, 4, 5, 2),
        normal(2, 2, 3, 4),
        {"strides": [1, 2, 2, 1], "padding": "SAME"},
    )
    volume = normal(1, 3, 4, 4, 2)
    cases("Conv2DBackpropFilter", x, [3, 2, 2, 4], dy, **steps)
    cases(
        "Conv3DBackpropFilterV2",
        volume,
        [2, 2, 2, 2, 3],
        normal(1, 2, 3, 3, 3),
        strides=[1] * 5,
        padding="VALID",
    )
    cases("DepthwiseConv2dNativeBackpropFilter", x, [3, 2, 2, 2], dy, **steps)
    cases(
        "DepthwiseConv2dNativeBackpropInput", x.shape, normal(3, 2, 2, 2), dy, **steps
    )
    pool, dy = window(3, 2, "SAME"), normal(2, 2, 3, 2)
    y, argmax = (t.numpy() for t in op("MaxPoolWithArgmax", x, **pool))
    sizes = pool["ksize"], pool["strides"]
    cases("MaxPoolWithArgmax", x, **pool, include_batch_in_index=True)
    cases("AvgPoolGrad", x.shape, dy, **pool)
    for order, gradient in ("Grad", dy), ("GradGrad", normal(*x.shape)):
        cases(f"MaxPool{order}", x, y, gradient, **pool)
        cases(f"MaxPool{order}V2", x, y, gradient, *sizes, padding="SAME")
    cases("MaxPoolGradWithArgmax", x, dy, argmax, **pool)
    pool = window(2, 2, "SAME", 3)
    y = op("MaxPool3D", volume, **pool).numpy()
    cases("AvgPool3DGrad", volume.shape, normal(*y.shape), **pool)
    cases("MaxPool3DGrad", volume, y, normal(*y.shape), **pool)
    cases("MaxPool3DGradGrad", volume, y, normal(*volume.shape), **pool)
    steps["rates"] = [1, 2, 1, 1]
    cases("Dilation2D", x, normal(2, 3, 2), **steps)
    cases(
        "Dilation2DBackpropFilter Dilation2DBackpropInput",
        x,
        normal(2, 3, 2),
        dy,
        **steps,
    )
    cases("ExtractImagePatches", x, ksizes=[1, 2, 3, 1], **steps)
    cases(
        "ExtractVolumePatches",
        volume,
        ksizes=[1, 2, 2, 3, 1],
        strides=[1, 2, 2, 2, 1],
        padding="VALID",
    )
    deep, kept = normal(1, 2, 2, 7), (normal(2), normal(2), unit(2))
    for beta in 0.5, 0.75, 0.3:
        cases("LRN", deep, depth_radius=2, beta=beta)
    cases("LRNGrad", normal(*deep.shape), deep, op("LRN", deep).numpy())
    for training in True, False:
        operands = normal(*x.shape), x, *kept
        cases(
            "FusedBatchNormGrad FusedBatchNormGradV2",
            *operands,
            is_training=training,
            keep=3,
        )
        cases(
            "FusedBatchNormGradV3", *operands, normal(0), is_training=training, keep=3
        )


def vision():
    x, big = unit(1, 4, 5, 3), normal(1, 6, 7, 3)
    cases("RGBToHSV HSVToRGB", x)
    cases("AdjustContrastv2 AdjustHue AdjustSaturation", x, 0.3)
    cases("ResizeArea ResizeBicubic", x, [3, 8])
    cases("ResizeBicubic", x, [6, 7], half_pixel_centers=True)
    cases("ResizeBicubicGrad ResizeBilinearGrad", big, x, align_corners=True)
    for dtype in "float32", "float64":
        cases("ResizeNearestNeighborGrad", big.astype(dtype), [4, 5])
    for curve in "lanczos3", "gaussian", "box", "mitchellcubic":
        cases("ScaleAndTranslate", x, [3, 6], [0.7, 1.3], [0.2, 0], kernel_type=curve)
    cases("ScaleAndTranslateGrad", big, x, [1.5, 1.4], [0.2, 0])
    warp = [[1, 0.1, 0.3, -0.2, 0.9, 0.6, 0, 0.01]]
    cases("ImageProjectiveTransformV2", x, warp, [3, 6], interpolation="NEAREST")
    for fill in "CONSTANT", "REFLECT", "WRAP", "NEAREST":
        cases(
            "ImageProjectiveTransformV3",
            x,
            warp,
            [5, 6],
            9.0,
            interpolation="BILINEAR",
            fill_mode=fill,
        )
    crops, dy = ([[0.1, 0.2, 0.8, 0.9], [1.2, 1, 0, 0]], [0, 0]), normal(2, 2, 3, 3)
    cases("CropAndResize", x, *crops, [2, 3], extrapolation_value=9)
    cases("CropAndResizeGradBoxes", dy, x, *crops)
    cases("CropAndResizeGradImage", dy, *crops, x.shape, T=tf.float32)
    boxes = unit(12, 4), unit(12), 5
    cases("NonMaxSuppression", *boxes, iou_threshold=0.1)
    cases("NonMaxSuppressionV2", *boxes, 0.1)
    cases("NonMaxSuppressionV3", *boxes, 0.1, 0.5)
    cases("NonMaxSuppressionV4", *boxes, 0.1, 0.7, pad_to_max_output_size=True)
    cases("NonMaxSuppressionV5", *boxes, 1.0, 0.2, 0.1)
    cases("NonMaxSuppressionWithOverlaps", unit(6, 6), unit(6), 5, 0.5, 0.1)
    cases("CombinedNonMaxSuppression", unit(2, 8, 1, 4), unit(2, 8, 3), 2, 5, 0.2, 0.3)


def sequences():
    cell = normal(2, 3), normal(2, 3), normal(5, 12), *normal(3, 3), normal(12)
    for peeps in False, True:
        attrs = {"use_peephole": peeps, "cell_clip": 0.7}
        cases("BlockLSTM BlockLSTMV2", 4, normal(4, 2, 2), *cell, **attrs)
        cases("LSTMBlockCell", normal(2, 2), *cell, **attrs)
    weights = normal(5, 6), normal(5, 3), normal(6), normal(3)
    cases("GRUBlockCell", normal(2, 2), normal(2, 3), *weights)
    logits = normal(9, 3, 4) * 2, [9, 2, 6]
    cases("CTCGreedyDecoder", *logits, merge_repeated=True, blank_index=1)
    for width in 2, 3, 20:
        cases(
            "CTCBeamSearchDecoder",
            *logits,
            beam_width=width,
            top_paths=2,
            merge_repeated=width == 3,
        )


WORDS = ["  Héllo, wörld ", "", "a,,b 日本", "x\ty"]


def text():
    cases("StringStrip StringLength EncodeBase64", WORDS)
    cases("StringLength", WORDS, unit="UTF8_CHAR")
    cases("DecodeBase64", ["aGk", "aGk=", "-_8"])
    cases("Substr", WORDS, [3, 0, -2, 1], [4, 2, 1, 9], unit="UTF8_CHAR")
    cases("StringSplit", WORDS, ", ", skip_empty=False)
    for separator in "", ",":
        cases("StringSplitV2", WORDS, separator, maxsplit=1)
    cases("ReduceJoin", [WORDS, WORDS], [1], separator="|")
    cases("UnsortedSegmentJoin", WORDS, [1, 0, 1, 1], 3, separator="-")
    pads = {
        "left_pad": "<",
        "right_pad": ">",
        "pad_width": -1,
        "preserve_short_sequences": True,
    }
    cases(
        "StringNGrams", WORDS, [0, 3, 3, 4], separator="_", ngram_widths=[1, 3], **pads
    )
    cases("AsString", [1.5, -1e-7, 3e9], precision=2, scientific=True, width=11)
    cases("AsString", [12, -3], width=5, fill="0")
    cases("StringToNumber", [" 1.5", "-2e3 ", "inf"])
    cases("StringFormat", [ints(99, 7, 8), "s"], template="%s and %s", summarize=2)
    cases("StaticRegexFullMatch", WORDS, pattern=r".*\w")
    cases(
        "StaticRegexReplace",
        WORDS,
        pattern=r"(\w)(,)",
        rewrite=r"\2\1",
        replace_global=False,
    )
    patterns = r"\bb\b (?i)É [[:punct:]] \pL+ \p{Han} \s+ x* \Q,,\E [^\w\s] ^.|.$ (?U)l+ \x{f6} \z"
    for pattern in patterns.split():
        cases("RegexReplace", WORDS, pattern, r"<\0>")
    cases("RegexFullMatch", WORDS, r"(?s).{3}|")


def unicode():
    damaged = [b"h\xc3\xa9\xe6\x97\xa5", b"", b"a\xffb\x01"]
    for encoding in "", "utf-8":
        cases("StringLower StringUpper", WORDS, encoding=encoding)
    cases("UnicodeDecode UnicodeDecodeWithOffsets", damaged, input_encoding="UTF-8")
    cases(
        "UnicodeEncode",
        [72, 0x1F600, 0xD800, 233],
        longs(0, 2, 2, 4),
        output_encoding="UTF-8",
    )
    cases("UnicodeScript", [65, 0x65E5, 0x3B1, -1])
    for source, target in ("UTF-8", "UTF-16-BE"), ("ISO-8859-1", "UTF-8"):
        cases(
            "UnicodeTranscode", damaged, input_encoding=source, output_encoding=target
        )


def hashes():
    words = ["w" * length for length in (0, 3, 8, 17, 40, 70, 300)]
    cases("StringToHashBucket StringToHashBucketFast", words, num_buckets=2**40)
    cases("StringToHashBucketStrong", words, num_buckets=2**40, key=[3, 4])
    cases("Fingerprint", normal(2, 3), "farmhash64")
    cases("Fingerprint", [["a", "b"], ["c", ""]], "farmhash64")
    columns = (
        [PLACES, longs([0, 0], [2, 0])],
        [WORDS, longs(4, 5)],
        [DENSE_SHAPE, longs(3, 1)],
        [[["p"], ["q"], ["r"]]],
    )
    hashed = {"hashed_output": True, "num_buckets": 1000, "hash_key": 77}
    cases("SparseCross", *columns, **hashed, out_type=tf.int64, internal_type=tf.int64)
    cases("SparseCrossV2", *columns, "_")
    for strong in False, True:
        cases("SparseCrossHashed", *columns, 1000, strong, [3, 4])
    rows = [WORDS], [longs(0, 1, 4)], [], [], [], [longs([1], [2])]
    cases(
        "RaggedCross",
        *rows,
        input_order="DR",
        **hashed,
        out_values_type=tf.int64,
        out_row_splits_type=tf.int64,
    )


def feature(*values):
    kinds = {int: "int64_list", float: "float_list", bytes: "bytes_list"}
    return tf.train.Feature(**{kinds[type(values[0])]: {"value": values}})


def records():
    def serialized(message):
        return message.SerializeToString(deterministic=True)

    cases(
        "DecodeRaw",
        [b"abcd", b"\xff\x00\x01\x80"],
        out_type=tf.int16,
        little_endian=False,
    )
    cases("DecodePaddedRaw", [b"abcdef", b"x"], 4, out_type=tf.uint8)
    cases("DecodeCompressed", [zlib.compress(b"ab" * 99)], compression_type="ZLIB")
    cases(
        "DecodeCompressed",
        [gzip.compress(b"ab" * 99, mtime=0)],
        compression_type="GZIP",
    )
    cases("DecodeCSV", ['1,"a,""b""",2.5', ",c,NA"], [[7], ["-"], [0.5]], na_value="NA")
    contexts = [
        {
            "feature": {
                "a": feature(1, 2, -3),
                "b": feature(1.0, 2.0),
                "c": feature(b"x"),
            }
        },
        {"feature": {"c": feature(b"y", b"z")}},
    ]
    examples = [serialized(tf.train.Example(features=context)) for context in contexts]
    no_names, default = np.array([], object), [normal(2)]
    plain = {"sparse_types": [tf.int64], "dense_shapes": [[2]]}
    cases(
        "ParseExample",
        examples,
        no_names,
        ["a"],
        ["b", "c"],
        [*default, "-"],
        sparse_types=[tf.int64],
        dense_shapes=[[2], [None]],
    )
    cases(
        "ParseSingleExample",
        examples[0],
        default,
        num_sparse=1,
        sparse_keys=["a"],
        dense_keys=["b"],
        **plain,
    )
    for batch in examples, examples[0]:
        keys = no_names, ["a"], ["b"], ["c"], default
        cases(
            "ParseExampleV2",
            batch,
            *keys,
            num_sparse=1,
            ragged_value_types=[tf.string],
            ragged_split_types=[tf.int32],
            **plain,
        )
    steps = [feature(1, 2), feature(3, 4), feature(5, 6)]
    lists = [
        {
            "feature_list": {
                "l": {"feature": steps[:count]},
                "m": {"feature": [feature(1.0), feature(2.0, 3.0)]},
            }
        }
        for count in (3, 1)
    ]
    examples = [
        serialized(tf.train.SequenceExample(context=context, feature_lists=items))
        for context, items in zip(contexts, lists)
    ]
    types = {
        "context_sparse_types": [tf.int64],
        "context_dense_shapes": [[2]],
        "feature_list_dense_types": [tf.int64],
        "feature_list_dense_shapes": [[2]],
        "feature_list_sparse_types": [tf.float32],
    }
    cases(
        "ParseSingleSequenceExample",
        examples[0],
        no_names,
        ["a"],
        ["b"],
        ["m"],
        ["l"],
        default,
        "",
        **types,
    )
    types |= {"Ncontext_sparse": 1, "Nfeature_list_sparse": 1, "Nfeature_list_dense": 1}
    keys = no_names, ["a"], ["b"], ["c"], ["m"], ["l"], no_names, [False], default
    cases(
        "ParseSequenceExampleV2",
        examples,
        *keys,
        context_ragged_value_types=[tf.string],
        context_ragged_split_types=[tf.int64],
        **types,
    )
    names = {
        "context_sparse_keys": ["a"],
        "context_dense_keys": ["b"],
        "feature_list_sparse_keys": ["m"],
        "feature_list_dense_keys": ["l"],
    }
    cases(
        "ParseSequenceExample",
        examples,
        no_names,
        default,
        feature_list_dense_missing_assumed_empty=[],
        Ncontext_dense=1,
        **names,
        **types,
    )


def lookup():
    keys, asked = ["a", "b", "c"], [["c", "x"], ["", "a"]]

    def fill_and_ask(maker, filler, values, *markers, **attrs):
        if not markers:
            attrs["key_dtype"] = tf.string
        table = op(maker, *markers, value_dtype=values.dtype, **attrs)
        version = "V2" if table.dtype == tf.resource else ""
        with tf.control_dependencies([op(filler + version, table, keys, values)]):
            found = op(f"LookupTableFind{version}", table, asked, values[0] * 0 - 1)
            return found, op(f"LookupTableSize{version}", table)

    def tables(names, *arguments, **attrs):
        for name in names.split():
            record(lambda name=name: fill_and_ask(name, *arguments, **attrs))

    tables(
        "HashTable HashTableV2 AnonymousHashTable", "InitializeTable", longs(4, 5, 6)
    )
    for filler in "LookupTableInsert", "LookupTableImport":
        tables(
            "MutableHashTable MutableHashTableV2 AnonymousMutableHashTable",
            filler,
            normal(3),
        )
    vectors = "MutableHashTableOfTensors MutableHashTableOfTensorsV2 AnonymousMutableHashTableOfTensors"
    tables(vectors, "LookupTableInsert", normal(3, 2), value_shape=[2])

    def dense_buckets(maker, keys, *markers):
        table = op(maker, *markers, value_dtype=tf.float32, initial_num_buckets=8)
        filled = op("LookupTableInsertV2", table, keys, normal(3))
        return after(
            filled,
            lambda: op(
                "LookupTableExportV2",
                table,
                Tkeys=filled.inputs[1].dtype,
                Tvalues=tf.float32,
            ),
        )

    record(lambda: dense_buckets("MutableDenseHashTableV2", keys, "<e>", "<d>"))
    record(
        lambda: dense_buckets(
            "AnonymousMutableDenseHashTable", longs(3, 11, 6), *longs(-1, -2)
        )
    )


def picture(kind, mode, **options):
    slope = np.add.outer(np.arange(9) * 14, np.arange(10) * 8)[..., None]
    image = Image.fromarray((slope + ints(50, 9, 10, 4)).astype("uint8"))
    out = io.BytesIO()
    image.convert("RGBA" if "A" in mode else "RGB").convert(mode).save(
        out, kind, **options
    )
    return out.getvalue()


def image():
    for mode in "RGB", "L", "CMYK":
        cases(
            "DecodeJpeg DecodeImage ExtractJpegShape",
            picture("JPEG", mode, optimize=True),
        )
    jpeg = picture("JPEG", "RGB", progressive=True)
    cases("DecodeJpeg", jpeg, ratio=2, channels=1, dct_method="INTEGER_ACCURATE")
    cases("DecodeAndCropJpeg", jpeg, [2, 3, 4, 5], fancy_upscaling=False)
    cases("DecodeImage", jpeg, dtype=tf.uint16)
    deep = op("EncodePng", ints(65535, 3, 4, 3).astype("uint16")).numpy()
    palette = picture("PNG", "P", transparency=3, bits=4)
    for png in picture("PNG", "RGBA"), picture("PNG", "LA"), palette, deep:
        for channels in 0, 1, 3, 4:
            cases("DecodePng", png, channels=channels)
        cases("DecodePng", png, dtype=tf.uint16)
    cases("DecodeImage", deep, dtype=tf.float32)
    second = Image.new("RGB", (10, 9), "teal")
    animation = picture("GIF", "RGB", save_all=True, append_images=[second])
    cases("DecodeGif DecodeImage", animation)
    cases("DecodeImage", animation, expand_animations=False)
    cases("DecodeBmp DecodeImage", picture("BMP", "RGB"))
    cases("DecodeBmp", picture("BMP", "RGBA"), channels=3)
    pixels = ints(255, 5, 6, 3).astype("uint8")
    record(
        lambda: op("DecodeJpeg", op("EncodeJpeg", pixels, chroma_downsampling=False))
    )
    record(lambda: op("DecodeJpeg", op("EncodeJpegVariableQuality", pixels, 60)))


def signal():
    sound = normal(120, 2) * 0.4
    for squared in False, True:
        cases(
            "AudioSpectrogram",
            sound,
            window_size=24,
            stride=40,
            magnitude_squared=squared,
        )
    cases(
        "Mfcc",
        unit(1, 2, 65),
        16000,
        filterbank_channel_count=12,
        dct_coefficient_count=7,
    )
    cases("EncodeWav", sound[:9] * 3, 8000)
    wav = op("EncodeWav", sound[:9], 8000).numpy()
    cases("DecodeWav", wav)
    cases("DecodeWav", wav, desired_channels=3, desired_samples=11)
    for rank, suffix in enumerate(["", "2D", "3D"], 1):
        cases(f"FFT{suffix} IFFT{suffix}", waves(2, 3, 4))
        cases(f"RFFT{suffix}", normal(2, 3, 6), [2, 2, 5][-rank:])
        cases(f"IRFFT{suffix}", waves(2, 3, 4), [2, 2, 6][-rank:])


def linalg():
    for make in normal, waves:
        square = make(2, 3, 3) + np.eye(3, dtype="float32") * 2
        positive = square @ square.conj().transpose(0, 2, 1)
        cases("Cholesky", positive)
        cases("SelfAdjointEigV2", positive, compute_v=False, keep=1)
        cases("Lu MatrixDeterminant LogMatrixDeterminant", square)
        cases("MatrixInverse", square, adjoint=True)
        cases("MatrixSolve", square, make(2, 3, 2))
        cases(
            "MatrixTriangularSolve", square, make(2, 1, 3, 2), lower=False, adjoint=True
        )
        cases("Svd", make(3, 5), compute_uv=False, keep=1)
    for shape in (5, 3), (3, 5):
        for flag in False, True:
            cases("Qr", normal(*shape), full_matrices=flag)
            cases("MatrixSolveLs", normal(*shape), normal(shape[0], 2), 0.1, fast=flag)


def optimise(name, shape, dtype="float32", scalars=None, **attrs):
    """Two steps of an optimiser. The results are all of its variables."""
    numbers = {"lr_power": -0.5, "l1": 0.1, "l2": 0.2, "epsilon": 0.01} | (scalars or {})

    def start(arg):
        signed = arg.name in ("var", "m", "mom", "linear", "gradient_accumulator")
        value = normal(*shape) if signed else unit(*shape) + (arg.name == "ms")
        value = value.astype(dtype)
        if arg.is_ref:
            return op("Assign", op("VariableV2", shape=shape, dtype=dtype), value)
        handle = op("VarHandleOp", dtype=dtype, shape=shape, shared_name=arg.name)
        return after(op("AssignVariableOp", handle, value), lambda: tf.identity(handle))

    def argument(arg):
        if arg.name in ("grad", "delta"):
            return normal(2 if "Sparse" in name else shape[0], *shape[1:]).astype(dtype)
        special = {"indices": longs(2, 0), "global_step": np.int64(3)}
        return special.get(arg.name, np.array(numbers.get(arg.name, unit()), dtype))

    def read(state):
        if state.dtype == tf.resource:
            return op("ReadVariableOp", state, dtype=dtype)
        return state + 0

    def steps():
        args = op_def_registry.get(name).input_arg
        states = [start(arg) for arg in args if arg.is_ref or arg.type == tf.resource]
        rest = [tf.constant(argument(arg), name="input") for arg in args[len(states) :]]
        first = op(name, *states, *rest, **attrs)
        second = after(first, lambda: op(name, *states, *rest, **attrs))
        return after(second, lambda: [read(state) for state in states])

    record(steps)


def optimisers():
    switches = {"use_nesterov": True, "update_slots": False, "multiply_linear_by_lr": True}
    for name in sorted(vars(tf.raw_ops)):
        if not name.startswith(("Apply", "SparseApply", "ResourceApply", "ResourceSparseApply")):
            continue
        optimise(name, (3, 3))
        if not name.startswith("Resource"):
            continue
        for attr in op_def_registry.get(name).attr:
            if attr.name in switches:
                optimise(name, (19,), **{attr.name: switches[attr.name]})
        if "Sparse" not in name:
            optimise(name, (3,), "float64", {"lr_power": -0.3, "l1": 0})
    optimise("ResourceApplyFtrl", (19,), scalars={"lr_power": -0.3})


FAMILIES = [
    arithmetic,
    quantization,
    arrays,
    indices,
    sparse,
    ragged,
    random,
    windows,
    vision,
    sequences,
]
FAMILIES += [text, unicode, hashes, records, lookup, image, signal, linalg, optimisers]

if __name__ == "__main__":
    for family in FAMILIES:
        rng = np.random.default_rng(0)
        recorded.clear()
        family()
        path = Path(__file__).with_name("answers") / f"{family.__name__}.cases"
        path.write_bytes(
            b"".join(struct.pack("<I", len(case)) + case for case in recorded)
        )
