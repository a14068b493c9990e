"""Builds a program with a driver's library in a fresh process, and measures that process."""

import ctypes
import multiprocessing
import re
import time
from concurrent.futures import ProcessPoolExecutor
from ctypes import byref, c_char_p, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import NamedTuple

CL_DEVICE_TYPE_CPU = 2
CL_PROGRAM_BUILD_LOG = 0x1183


class Outcome(NamedTuple):
    succeeded: bool
    log: str
    cpu_seconds: float
    peak_mib: int


def build(library: Path, source: Path, compile_only: bool) -> Outcome:
    cl = ctypes.CDLL(str(library))
    cl.clCreateContextFromType.restype = cl.clCreateProgramWithSource.restype = c_void_p
    device = c_void_p()
    cl.clGetDeviceIDs(None, c_uint64(CL_DEVICE_TYPE_CPU), 1, byref(device), None)
    context = c_void_p(cl.clCreateContextFromType(None, c_uint64(CL_DEVICE_TYPE_CPU), None, None, None))
    program = c_void_p(cl.clCreateProgramWithSource(context, 1, byref(c_char_p(source.read_bytes())), None, None))
    options = b"-I '%s'" % bytes(source.parent)
    start = time.process_time()
    if compile_only:
        status = cl.clCompileProgram(program, 0, None, options, 0, None, None, None, None)
    else:
        status = cl.clBuildProgram(program, 0, None, options, None, None)
    seconds = time.process_time() - start
    log = ctypes.create_string_buffer(1 << 20)
    cl.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, c_size_t(len(log)), log, None)
    # Unlike getrusage, this does not inherit the parent's peak.
    (peak_kib,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return Outcome(status == 0, log.value.decode(), seconds, int(peak_kib) >> 10)


def measure(library: Path, source: Path, compile_only: bool = False) -> Outcome:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(build, library.resolve(), source, compile_only).result()
