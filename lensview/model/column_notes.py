"""The unit and meaning of each column of the catalogue."""

import re
from collections.abc import Mapping
from typing import NamedTuple


class Note(NamedTuple):
    description: str
    unit: str = ""
    ucd: str = ""  # the Virtual Observatory's word for it


Notes = Mapping[str, Note]
# By regular expression. Its groups fill the description.
_NOTES = {
    "id": Note("The object's id", ucd="meta.id;meta.main"),
    "iau_name": Note("A name from its position, in the IAU's style", ucd="meta.id"),
    "ra": Note("Right ascension of the stamp's middle, ICRS", "deg", "pos.eq.ra;meta.main"),
    "dec": Note("Declination of the stamp's middle, ICRS", "deg", "pos.eq.dec;meta.main"),
    "grade": Note("The graders' consensus"),
    "source": Note("How the votes were given"),
    "votes": Note("The number of votes"),
    "mean_vote": Note("The mean of the votes"),
    "agreement": Note("The share of the votes that went to the commonest"),
    "n_(.+)": Note("How many graders gave {}"),
    "mosaic_(marked|rejected)": Note("How many graders {} it in the mosaic"),
    "(tags|comment)": Note("All graders' {}"),
    "status": Note("ok, or why the labelled pixels are no longer there"),
    "score": Note("The learned log-odds that it is a lens, with no corrections"),
    "(ring|island)_score": Note("The {} finder's score"),
    "colour_score": Note("The part of score that comes from other bands"),
    "morphology": Note("The kind of galaxy, as the network sees it"),
    "radius_px": Note("The detectors' Einstein radius", "pix"),
    "radius_arcsec": Note("The detectors' Einstein radius", "arcsec"),
    "components": Note("The number of PCA components"),
    "q": Note("The mean of (residual / noise) squared round the galaxy"),
    "q_fit": Note("q without the pixels that the fit masked"),
    "size_px": Note("The galaxy's half-light radius, with the PSF in it", "pix"),
    "companions": Note("How many other galaxies were subtracted"),
    "flags": Note("What is wrong with the stamp"),
    "band": Note("The band in which it is analysed"),
    "handwork": Note("Each grader's marks and corrections, for import"),
    "by_hand": Note("What was set by hand for the measurements"),
    "by_hand_grader": Note("Who set it"),
    "flux_band": Note("The band of the measurements that name none"),
    "flux_unit_?(.*)": Note("The unit of the pixels {}"),
    "fit_verdict": Note("Whether the galaxy's fit, with any corrections, can be trusted"),
    "(arc|host)_flux_?(.*)": Note("The sum of the {}'s pixels {}"),
    "(arc|host)_mag_?(.*)": Note("The {}'s AB magnitude {}", "mag"),
    "(arc|host)_snr_?(.*)": Note("The {}'s flux over its noise {}"),
    "(arc|host)_(.+-.+)": Note("The {}'s AB colour {}", "mag"),
    "(host|circle|centre)_(ra|dec)": Note("The {}'s {}, ICRS", "deg"),
    r"(host|circle|centre|image\d+)_([xy])": Note(
        "The place of {} in {}, on the stamp and from 0", "pix"
    ),
    r"image(\d+)_(east|north)": Note("How far image {} lies {} of the main galaxy", "arcsec"),
    "model_verdict": Note("Whether a lens model explains the residual"),
    "model_evidence": Note("The lens model's evidence"),
    "learned": Note("The ranking that was learnt from grades"),
    "cluster": Note("Its group by shape"),
    "settled_(by|time)": Note("The latest settlement: {}"),
    "(grade|tags|comment|mosaic)_(.+)": Note("The {} of {}"),
    "time_(.+)": Note("When {} last changed their label, in UTC"),
    "fingerprint": Note("A hash of the pixels that were graded"),
}
_LENGTHS = {
    "circle": "The radius of the circle on the arc",
    "ruler": "The ruler's length",
    "image_separation": "The widest distance between two marked images",
    "host_aperture": "The radius within which the host is summed",
    "model_radius": "The lens model's Einstein radius",
    "model_radius_error": "Its 68% uncertainty",
}
_NOTES |= {f"{name}_px": Note(text, "pix") for name, text in _LENGTHS.items()}
_NOTES |= {f"{name}_arcsec": Note(text, "arcsec") for name, text in _LENGTHS.items()}


def note_on(name: str) -> Note | None:
    for pattern, note in _NOTES.items():
        if match := re.fullmatch(pattern, name):
            return note._replace(description=note.description.format(*match.groups()).strip())
    return None
