"""Survey products in miniature, laid out as their makers write them."""

import h5py
import numpy as np
from astropy.io import fits
from skies import SHAPE, galaxy, noisy, offsets, wcs_header, write_fits

COUNT = 3
IMAGES = [noisy(galaxy(radius=3 + number), number) for number in range(COUNT)]
RMS = (1.25 + 0.02 * noisy(np.zeros(SHAPE), 9)).astype(np.float32)
PSF = np.full((21, 21), 1 / 441, np.float32)
OUTSIDE = np.hypot(*offsets()) > 22
ON_GALAXY = galaxy() > 2
DEFECT = np.zeros(SHAPE, bool)
DEFECT[3:5, 7] = True


def hdu(data, name=None, ra=None, **cards):
    header = fits.Header() if ra is None else wcs_header(ra=ra)
    header.update({f"HIERARCH {key}" if len(key) > 8 else key: v for key, v in cards.items()})
    return fits.ImageHDU(data, header, name)


def write_hdus(path, *hdus, **primary):
    path.parent.mkdir(exist_ok=True, parents=True)
    fits.HDUList([fits.PrimaryHDU(header=fits.Header(primary)), *hdus]).writeto(path)
    return path


def write_each(folder, extras, name="SCI", **primary):
    """A file for each of `IMAGES`, followed by the extensions that `extras` gives for it."""
    for number, image in enumerate(IMAGES):
        first = hdu(image, name, ra=10 + number)
        write_hdus(folder / f"g{number}.fits", first, *extras(image), **primary)
    return folder


def write_astrocut(folder):
    for number, image in enumerate(IMAGES):
        planes = {"SCI": image, "ERR": RMS + number / 100, "WHT": 900 * RMS}
        cutouts = (hdu(data, "CUTOUT", 10 + number, O_EXT_NM=kind) for kind, data in planes.items())
        write_hdus(folder / f"g{number}.fits", *cutouts)
    return folder


def write_hsc(folder):
    """The rows of the request go band by band, so no arithmetic on their numbers can join them."""
    for row, (band, number) in enumerate((b, n) for b in "GRI" for n in range(COUNT)):
        image = hdu(IMAGES[number] + "RGI".index(band), ra=10 + number, EXTTYPE="IMAGE")
        write_hdus(folder / f"{row + 2}-cutout-HSC-{band}-9813-pdr3_wide.fits", image, FILTER=band)
    return folder


def in_bytes(image):
    return np.uint8(np.clip(45 * np.arcsinh(image), 0, 255))


def colour_pictures():
    """(object, y, x, RGB): red galaxies."""
    return np.array([np.dstack([in_bytes(i), in_bytes(i / 3), in_bytes(i / 9)]) for i in IMAGES])


def write_cutana(folder, **primary):
    for number, picture in enumerate(colour_pictures() / np.float32(255)):
        channels = (
            hdu(picture[..., n], f"CHANNEL_{n + 1}", 10 + number, FILTER=f"channel_{n + 1}")
            for n in range(3)
        )
        write_hdus(folder / f"g{number}.fits", *channels, **primary or {"STRETCH": "asinh"})
    return folder


def write_eight_bit_stack(folder):
    folder.mkdir(exist_ok=True)
    with h5py.File(folder / "g.h5", "w") as file:
        file["images"], file["pxscale"] = colour_pictures(), np.full(COUNT, 0.262)
    return folder


def write_multimodal(folder):
    cube = np.array([[image + band for band in (1, 0, 2, 3)] for image in IMAGES])
    with h5py.File(folder / "001-of-001.hdf5", "w") as file:
        file["image_array"], file["image_ivar"] = cube, np.broadcast_to(RMS**-2, cube.shape)
        file["image_mask"] = [~DEFECT] * COUNT
        file["object_mask"] = np.uint8([ON_GALAXY] * COUNT)
        file["image_rgb"] = file["blobmodel"] = colour_pictures()
        file["image_band"] = np.array([["des-g", "des-r", "des-i", "des-z"]] * COUNT, "S")
        file["image_scale"] = np.full((COUNT, 4), 0.262)
        file["object_id"] = np.array([f"g{number}" for number in range(COUNT)], "S")
    return folder


def write_with_sidecars(folder, **sidecars):
    for number, image in enumerate(IMAGES):
        write_fits(folder / f"g{number}.fits", image)
        for word, data in sidecars.items():
            write_fits(folder / f"g{number}_{word}.fits", data)
    return folder
