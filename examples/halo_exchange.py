"""Heat spreads over a square plate, with one FerroCL device for each MPI rank.

Each rank owns a strip of rows, with a halo row above and below that its neighbours fill before every step. The plate
starts at 0, and so do its surroundings, except along the top edge, which is held at 1.

    mpirun -n 2 --bind-to core python halo_exchange.py --output plate.npy
"""

import argparse

import numpy as np
import pyopencl as cl
from mpi4py import MPI
from numpy.typing import NDArray

SOURCE = """
kernel void relax(global float *next, global const float *now) {
    size_t x = get_global_id(0), width = get_global_size(0), at = (get_global_id(1) + 1) * width + x;
    float left = x > 0 ? now[at - 1] : 0, right = x < width - 1 ? now[at + 1] : 0;
    next[at] = (left + right + now[at - width] + now[at + width]) / 4;
}
"""


def simulate(queue: cl.CommandQueue, world: MPI.Intracomm, rows: int, width: int, steps: int) -> NDArray[np.float32]:
    """This rank's rows after the last step."""
    above = world.rank - 1 if world.rank > 0 else MPI.PROC_NULL
    below = world.rank + 1 if world.rank < world.size - 1 else MPI.PROC_NULL
    strip = np.zeros((rows + 2, width), np.float32)
    if world.rank == 0:
        strip[0] = 1
    now, following = (cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=strip) for _ in range(2))
    relax = cl.Kernel(cl.Program(queue.context, SOURCE).build(), "relax")
    access = cl.map_flags.READ | cl.map_flags.WRITE

    for _ in range(steps):
        # The device's memory is the host's, so mapping copies nothing, and MPI works on the buffer itself.
        cells, _ = cl.enqueue_map_buffer(queue, now, access, 0, strip.shape, strip.dtype)
        with cells.base:
            world.Sendrecv(cells[1], dest=above, recvbuf=cells[-1], source=below)
            world.Sendrecv(cells[-2], dest=below, recvbuf=cells[0], source=above)
        relax(queue, (width, rows), None, following, now)
        now, following = following, now

    cl.enqueue_copy(queue, strip, now)
    return strip[1:-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--size", type=int, default=256, help="cells along each edge")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--output", help="a .npy file for the plate")
    options = parser.parse_args()
    world = MPI.COMM_WORLD
    if options.size < world.size:
        parser.error(f"--size is {options.size}: expected at least one row for each of the {world.size} ranks")

    platforms = {platform.name: platform for platform in cl.get_platforms()}
    device = platforms["FerroCL"].get_devices()[0]
    rows = len(range(world.rank, options.size, world.size))
    strip = simulate(cl.CommandQueue(cl.Context([device])), world, rows, options.size, options.steps)

    if results := world.gather((strip, device.max_compute_units)):
        for rank, (strip, compute_units) in enumerate(results):
            print(f"rank {rank}: rows {len(strip)}, compute units {compute_units}")
        plate = np.concatenate([strip for strip, _ in results])
        print(f"mean temperature {plate.mean():.6f}")
        if options.output:
            np.save(options.output, plate)


if __name__ == "__main__":
    main()
