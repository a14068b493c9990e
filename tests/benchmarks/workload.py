"""One benchmark kernel on one driver, in a process that loads no other.

A kernel's file defines `run`, and says how to launch it in comments whose values are Python expressions:

    // launch: GLOBAL_SIZE, LOCAL_SIZE
    // args: one entry for each parameter, built with the names in `Workload.bind`; `out` is the one that is checked
    // tolerance: the relative error allowed in floats
    // outliers: the share of results that may differ by more
"""

import os
import re
import subprocess
import time
import warnings
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

TURN_SECONDS = 0.04
INPUT_SEED = 7

Array = NDArray[Any]


def header(path: Path) -> dict[str, str]:
    return dict(re.findall(r"^// (launch|args|tolerance|outliers): (.*)$", path.read_text("utf-8-sig"), re.MULTILINE))


def program_of(path: Path) -> str | bytes:
    """The source or, if the variable SPIRV holds options for clang, the module that clang and llvm-spirv make of it."""
    if "SPIRV" not in os.environ:
        return path.read_text("utf-8-sig")
    # llvm-spirv cannot translate all that clang's vectorisers make.
    options = f"{os.environ['SPIRV']} -c -target spir64 -emit-llvm -fno-vectorize -fno-slp-vectorize -o -"
    bitcode = subprocess.check_output(["clang-15", *options.split(), str(path)])
    return subprocess.check_output(["llvm-spirv-15", "-o", "-", "-"], input=bitcode)


class Workload:
    def __init__(self, opencl: Any, queue: Any, path: Path) -> None:
        self.opencl, self.queue = opencl, queue
        self.arguments = self.bind(header(path)["args"])
        self.sizes = eval(header(path)["launch"])
        program = program_of(path)
        start = time.perf_counter()
        self.kernel = opencl.Kernel(opencl.Program(queue.context, program).build(), "run")
        self.kernel.set_args(*self.arguments)
        self.launch()
        self.first_result_seconds = time.perf_counter() - start

    def bind(self, expression: str) -> Any:
        opencl, context, random = self.opencl, self.queue.context, np.random.default_rng(INPUT_SEED)
        copy = opencl.mem_flags.READ_WRITE | opencl.mem_flags.COPY_HOST_PTR

        def buffer(array: Array) -> Any:
            return opencl.Buffer(context, copy, hostbuf=array)

        def out(element: type, length: int) -> Any:
            self.result: Array = np.zeros(length, element)
            self.result_buffer = buffer(self.result)
            return self.result_buffer

        def uniform(element: type, length: int, low: float = 0, high: float = 1) -> Any:
            return buffer(random.uniform(low, high, length).astype(element))

        def integers(element: type, length: int, below: int) -> Any:
            return buffer(random.integers(0, below, length).astype(element))

        def offsets(rows: int, longest: int) -> Any:
            return buffer(np.cumsum(np.r_[0, random.integers(0, longest + 1, rows)]).astype(np.int32))

        def rgba8_image(width: int, height: int) -> Any:
            layout = opencl.ImageFormat(opencl.channel_order.RGBA, opencl.channel_type.UNORM_INT8)
            pixels = random.integers(0, 256, (height, width, 4), np.uint8)
            return opencl.create_image(context, copy, layout, shape=(width, height), hostbuf=pixels)

        names = {
            **{f"{kind}{bits}": np.dtype(f"{kind}{bits // 8}").type for kind in "iu" for bits in (8, 16, 32, 64)},
            "f32": np.float32,
            "f64": np.float64,
            "out": out,
            "scratch": opencl.LocalMemory,
            "rgba8_image": rgba8_image,
            "uniform": uniform,
            "integers": integers,
            "offsets": offsets,
        }
        return eval(expression, names)

    def launch(self) -> float:
        start = time.perf_counter()
        self.opencl.enqueue_nd_range_kernel(self.queue, self.kernel, *self.sizes)
        self.queue.finish()
        return time.perf_counter() - start

    def best_of_turn(self) -> float:
        end, best = time.perf_counter() + TURN_SECONDS, self.launch()
        while time.perf_counter() < end:
            best = min(best, self.launch())
        return best

    def output(self) -> Array:
        self.opencl.enqueue_copy(self.queue, self.result, self.result_buffer)
        return self.result

    def fresh_output(self) -> Array:
        """A driver may switch to other code once a kernel is hot, so the code that was timed is checked too."""
        self.opencl.enqueue_copy(self.queue, self.result_buffer, np.zeros_like(self.result))
        self.launch()
        return self.output()


def serve(pipe: Connection, environment: dict[str, str]) -> None:
    """Answers a path with the first result of that kernel, and "time" and "output" for the latest kernel."""
    os.environ.update(environment)
    warnings.simplefilter("ignore")
    import pyopencl  # Only now, since the loader reads the environment.

    # Some drivers destroy a context that only its queue holds.
    context = pyopencl.Context(pyopencl.get_platforms()[0].get_devices()[:1])
    queue = pyopencl.CommandQueue(context)
    workload: Workload
    for request in iter(pipe.recv, None):
        try:
            if isinstance(request, Path):
                workload = Workload(pyopencl, queue, request)
                pipe.send((workload.first_result_seconds, workload.output()))
            else:
                pipe.send(workload.best_of_turn() if request == "time" else workload.fresh_output())
        except pyopencl.Error as error:
            pipe.send(RuntimeError(str(error).splitlines()[0]))
