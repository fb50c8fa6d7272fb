"""`find --quick` on one core, beside timm's convnext_nano at 224 px in onnxruntime.

    python benchmarks/quick.py WORK [COUNT]

The stamps are Euclid-like, of 128 px, and one in a hundred is a lens. 2,000 are simulated, and
repeated in eight orientations and with a trace of new noise, so that no two are the same. The
baseline has random weights, which take as long as trained ones, and is spared reading any file.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import h5py
import numpy as np
import onnxruntime
from accuracy import generated
from astropy.io import fits
from batches import command
from common import report

_DISTINCT, _SIDE_PX = 2000, 128
_BASELINE_SIDE_PX, _BASELINE_BATCH, _BASELINE_TURNS = 224, 8, 12


def inputs(work: Path, count: int) -> dict[str, Path]:
    options = f"--plain {_DISTINCT * 99 // 100} --lenses {_DISTINCT // 100} --impostors"
    originals = sorted(
        (generated(work / "rare", "make_euclid_like.py", options, 9) / "stamps").iterdir()
    )
    stack, folder = work / f"stack-{count}.h5", work / f"files-{count}"
    if not stack.exists():
        folder.mkdir(exist_ok=True)
        rng = np.random.default_rng(0)
        with h5py.File(partial := work / "partial.h5", "w") as file:
            images = file.create_dataset("images", (count, _SIDE_PX, _SIDE_PX), "f4")
            for number in range(count):
                turn, own = divmod(number, _DISTINCT)
                image, header = fits.getdata(originals[own], header=True)
                image = np.rot90(image.T if turn // 4 % 2 else image, turn)
                images[number] = image = image + rng.normal(0, 0.1, image.shape).astype("f4")
                fits.writeto(folder / f"g{number:07d}.fits", image, header, overwrite=True)
        partial.rename(stack)
    return {"a stack": stack, "FITS files": folder}


def baseline_rate(work: Path) -> float:
    """Stamps a second."""
    images = np.zeros((_BASELINE_BATCH, 3, _BASELINE_SIDE_PX, _BASELINE_SIDE_PX), np.float32)
    if not (path := work / "convnext_nano.onnx").exists():
        import timm
        import torch

        network = timm.create_model("convnext_nano", num_classes=1).eval()
        torch.onnx.export(
            network, (torch.tensor(images),), path, input_names=["images"], verbose=False
        )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    times = []
    for _ in range(_BASELINE_TURNS):
        start = time.perf_counter()
        session.run(None, {"images": images})
        times.append(time.perf_counter() - start)
    return _BASELINE_BATCH / float(np.median(times))


def main(work: Path, count: int) -> None:
    work.mkdir(parents=True, exist_ok=True)
    for name, path in inputs(work, count).items():
        before = baseline_rate(work)
        with tempfile.TemporaryDirectory(dir=work) as scratch:
            seconds, gigabytes = command(
                "find", path, "--quick", "--jobs", 1, "-o", f"{scratch}/t.csv"
            )
        theirs = (before + baseline_rate(work)) / 2  # a shared machine's speed drifts
        figures = {"stamps a second": count / seconds, "convnext_nano's": theirs}
        figures |= {"times as fast": count / seconds / theirs, "largest process (GB)": gigabytes}
        report(f"find --quick, {count:,} stamps in {name}", figures)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else 20_000)
