"""Times one model on one other runtime: python peer.py RUNTIME THREADS FOLDER

It prints what bench/session does, and leaves the output in FOLDER/output.raw.
"""

from __future__ import annotations

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

Runner = Callable[[], np.ndarray]


def with_onnx_runtime(folder: Path, threads: int, sample: np.ndarray) -> Runner:
    import onnxruntime

    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(folder / "model.onnx", settings)
    inputs = {entry.name: sample for entry in session.get_inputs()}
    return lambda: session.run(None, inputs)[0]


def with_litert(folder: Path, threads: int, sample: np.ndarray) -> Runner:
    # The copy in some builds of TensorFlow is half as fast as this one.
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(str(folder / "model.tflite"), num_threads=threads)
    interpreter.allocate_tensors()
    source = interpreter.get_input_details()[0]["index"]
    result = interpreter.tensor(interpreter.get_output_details()[0]["index"])

    def infer() -> np.ndarray:
        interpreter.set_tensor(source, sample)
        interpreter.invoke()
        return result().copy()

    return infer


def with_openvino(folder: Path, threads: int, sample: np.ndarray) -> Runner:
    # Its Python package would otherwise report its use over the network.
    sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
    import openvino

    core = openvino.Core()
    model = core.read_model(folder / "graph.pb")
    model.reshape(list(sample.shape))
    settings = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32"}
    request = core.compile_model(model, "CPU", settings).create_infer_request()
    request.get_input_tensor().data[...] = sample
    return lambda: request.infer(share_outputs=True)[0]


PEERS = {"ONNX Runtime": with_onnx_runtime, "LiteRT": with_litert, "OpenVINO": with_openvino}


def main() -> None:
    folder = Path(sys.argv[3])
    infer = PEERS[sys.argv[1]](folder, int(sys.argv[2]), np.load(folder / "sample.npy"))
    infer().tofile(folder / "output.raw")
    moments = [time.perf_counter()]
    while len(moments) <= 5 or moments[-1] < moments[0] + 0.5:
        infer()
        moments.append(time.perf_counter())
    print(json.dumps({"latency": 1e3 * statistics.median(np.diff(moments))}))


if __name__ == "__main__":
    main()
