"""The speed of `find --quick`, beside timm's convnext_nano at 224 px in onnxruntime.

The stamps are Euclid-like, and one in a hundred is a lens. 2,000 are simulated, and repeated in
eight orientations and with a trace of new noise, so that no two are the same. The baseline has
random weights, which take as long as trained ones, and is spared reading any file.
"""

import os
import tempfile
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import h5py
import numpy as np
import onnxruntime
from accuracy import generated
from astropy.io import fits
from batches import command
from common import report

_DISTINCT, _SIDE_PX = 2000, 128
_MILLION_SIDE_PX = 48  # a million of these take 9 GB of the disk
_BASELINE_SIDE_PX, _BASELINE_BATCH, _BASELINE_TURNS = 224, 8, 12


def stamps(work: Path, count: int, side_px: int) -> Iterator[tuple[np.ndarray, fits.Header]]:
    options = f"--plain {_DISTINCT * 99 // 100} --lenses {_DISTINCT // 100} --impostors"
    folder = generated(work / "rare", "make_euclid_like.py", options, 9) / "stamps"
    originals = [fits.getdata(path, header=True) for path in sorted(folder.iterdir())]
    middle = slice((_SIDE_PX - side_px) // 2, (_SIDE_PX + side_px) // 2)
    rng = np.random.default_rng(0)
    for number in range(count):
        turn, own = divmod(number, _DISTINCT)
        image, header = originals[own]
        image = np.rot90(image.T if turn // 4 % 2 else image, turn)[middle, middle]
        yield image + rng.normal(0, 0.1, image.shape).astype("f4"), header


def stack(work: Path, count: int, side_px: int = _SIDE_PX) -> Path:
    if not (path := work / f"stack-{count}-{side_px}.h5").exists():
        with h5py.File(partial := work / "partial.h5", "w") as file:
            images = file.create_dataset("images", (count, side_px, side_px), "f4")
            for number, (image, _) in enumerate(stamps(work, count, side_px)):
                images[number] = image
        partial.rename(path)
    return path


def files(work: Path, count: int) -> Path:
    if not (folder := work / f"files-{count}").exists():
        (partial := work / "partial-files").mkdir(exist_ok=True)
        for number, (image, header) in enumerate(stamps(work, count, _SIDE_PX)):
            fits.writeto(partial / f"g{number:07d}.fits", image, header, overwrite=True)
        partial.rename(folder)
    return folder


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


def _timed(work: Path, path: Path, count: int, title: str, jobs: int = 1) -> float:
    before = baseline_rate(work)
    with tempfile.TemporaryDirectory(dir=work) as scratch:
        table = Path(scratch) / "t.fits"
        seconds, gigabytes = command("find", path, "--quick", "--jobs", jobs, "-o", table)
        subtracted = np.isfinite(fits.getdata(table)["q"]).mean()
    theirs = (before + baseline_rate(work)) / 2  # a shared machine's speed drifts
    figures = {"stamps a second": count / seconds, "convnext_nano's, on one core": theirs}
    figures |= {"times as fast": count / seconds / theirs, "share subtracted": subtracted}
    report(f"find --quick, {count:,} {title}", figures | {"largest process (GB)": gigabytes})
    return seconds


def beside_baseline(work: Path, count: int = 20_000) -> None:
    _timed(work, stack(work, count), count, "stamps in a stack")
    _timed(work, files(work, count), count, "FITS files")


def kinds(work: Path, count: int = 5000) -> None:
    """Small and large stamps, in one band and three, from `lensview simulate`."""
    for side_px, colour in product((48, 256), ([], ["--colour"])):
        name = f"{side_px} px in {'three bands' if colour else 'one band'}"
        if not ((folder := work / name) / "truth.csv").exists():
            counts = "--plain", count * 99 // 100, "--lenses", count // 100
            command("simulate", "-o", folder, *counts, "--size", side_px, *colour)
        _timed(work, folder / "stamps", count, f"files of {name}")


def million(work: Path) -> None:
    few, many = (
        _timed(work, stack(work, count, _MILLION_SIDE_PX), count, "small stamps", jobs=2)
        for count in (100_000, 1_000_000)
    )
    report("Ten times the stamps", {"times as long": many / few})
