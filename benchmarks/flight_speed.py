"""Time `crackflow run` on a flight, beside the least that any method with this network must do.

    python benchmarks/flight_speed.py FLIGHT [OPTIONS OF RUN...]

Start-up is taken out by difference: the flight is run whole, and then with a third of its frames. Both runs need
enough pixels to get worker processes: 36 frames of 17 MP do.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnxruntime
from dask.system import CPU_COUNT

from crackcore.picture import SUFFIXES, decode

TRAINED = Path(__file__).parents[1] / "network" / "linenet.int8.onnx"
FLOOR_FRAMES = 4
ROUNDS = 3  # other work on the machine only ever adds time, and a difference magnifies it


def timed_run(pictures: list[Path], options: list[str]) -> float:
    """Seconds from the command to its exit."""
    with tempfile.TemporaryDirectory() as scratch:
        (flight := Path(scratch, "flight")).mkdir()
        for number, picture in enumerate(pictures):
            (flight / f"{picture.stem}_{number}{picture.suffix}").symlink_to(picture.resolve())
        command = [str(Path(sys.executable).with_name("crackflow")), "run", str(flight), f"--out={scratch}", *options]
        started = time.perf_counter()
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - started


def floor_s(pictures: list[Path]) -> float:
    """Core-seconds to decode a frame and pass it once, at full size, through the network as it was trained."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(TRAINED, options)
    started = time.process_time()
    for picture in pictures:
        bgr = decode(picture.read_bytes())
        for strip in np.array_split(bgr, 4):
            session.run(None, {"bgr": np.pad(strip, [*((0, -side % 32) for side in strip.shape[:2]), (0, 0)])[None]})
    return (time.process_time() - started) / len(pictures)


def main() -> None:
    if len(sys.argv) < 2:
        raise SystemExit(__doc__)
    pictures = sorted(path for path in Path(sys.argv[1]).rglob("*") if path.suffix.lower() in SUFFIXES)
    some = pictures[::3]
    rounds = [
        (timed_run(pictures, sys.argv[2:]), timed_run(some, sys.argv[2:]), floor_s(pictures[:FLOOR_FRAMES]))
        for _ in range(ROUNDS)
    ]
    whole_s, some_s, floor = np.min(rounds, axis=0)
    per_frame_s = (whole_s - some_s) / (len(pictures) - len(some))
    print(f"the whole flight took {', '.join(f'{times[0]:.1f}' for times in rounds)} s; at best:")
    print(f"{len(pictures)} frames in {whole_s:.1f} s, of which start-up {whole_s - per_frame_s * len(pictures):.1f} s")
    print(f"{per_frame_s:.3f} s per frame on {CPU_COUNT} cores")
    print(f"{per_frame_s * CPU_COUNT / floor:.2f} × the floor of {floor:.3f} core-seconds")
    print(f"{resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000:.0f} MB in the largest process")


if __name__ == "__main__":
    main()
