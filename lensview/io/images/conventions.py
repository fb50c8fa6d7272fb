"""How surveys and tools name and mark their planes. This is data; each entry names its source.

The roles are those of `model.reading.ROLES`, with "image" for science and "other" for ignore.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

# In the name of a file, folder, extension or dataset. Ids leave these words out, so a new one would
# change ids: add it to `WORDS_BESIDE_AN_IMAGE` instead.
ROLE_WORDS = {
    "image": "sci science flux bgsub image images img data drz drc ooi",
    "rms": "rms err error errors sigma sig unc noise noisemap rmsmap",
    "variance": "var variance",
    "weight": "weight weights weightmap wht wt wgt invvar ivar oow",
    "mask": "mask masks msk dq flag flags bpm ood",
    "other": "psf psfs kernel seg segmap segmentation bkg background residual residuals ctx con",
}
# These could also be part of a galaxy's name, so a file that has no image beside it is an object.
WEAK_WORDS = "noise sigma sig err error errors var flag flags con background residual residuals"

# These count only beside an image that lacks them, and then overrule the words above.
WORDS_BESIDE_AN_IMAGE = {
    "rms": "uncert uncertainty uncertainties std stddev stdev errmap errormap sigmamap sigmas errs",
    "variance": "varmap variances",
    "weight": "wei wtmap ivars invvars inverse_variance inverse_var inv_var inv_variance",
    "mask": "flg dqmask maskbits bitmask badpix bad_pixels quality",
    "valid": "goodpix good_pixels valid_pixels good_mask valid_mask likelihood_mask",
    "other": " ".join(
        [
            "model models resid chi2 chisq snr sky bg bkgrms segm segmaps segment object_mask source_mask",
            "exp expmap exptime exposure exposure_time coverage context rgb",
            "samp time wcsdvarr d2imarr",  # HST's data handbooks
            "area wmap var_poisson var_rnoise var_flat",  # the data models of JWST and Roman
            "blobmodel nexp depth galdepth psfsize",  # the Legacy Surveys' description of files
            "noise_realizations mask_fractions",  # Rubin's lsst.images
            "over_sample chi_squared signal_to_noise",  # PyAutoLens
        ]
    ),
}
PICTURE_WORD = "rgb"  # by itself, such a plane is what there is to grade

# Cards that say what a plane is, in the words above.
ROLE_CARDS = (
    "IMAGETYP",
    "EXTTYPE",
    "IMTYPE",
    "PRODTYPE",
    "DES_EXT",
    "EXTVER",  # grizli's
)
ROLES_BY_CARD = {
    ("UTYPE", "StdDevUncertainty"): "rms",  # astropy's CCDData
    ("UTYPE", "VarianceUncertainty"): "variance",
    ("UTYPE", "InverseVariance"): "weight",
}
GALFIT_PRODUCTS = ("model", "residual map")  # in OBJECT
# astrocut calls every extension CUTOUT, and keeps the former name and file in these cards.
FORMER_NAME_CARD, FORMER_FILE_CARD = "O_EXT_NM", "ORIG_FLE"

# Multimodal Universe, by its build_parent_sample.py, whose mask is true on good pixels.
MULTIMODAL_MARK = "image_band"
MULTIMODAL_NAMES = {"image_array": "image", "image_mask": "good_mask"}


@dataclass(frozen=True)
class Product:
    """Files whose names follow a survey's pattern."""

    pattern: re.Pattern[str]  # with the groups "kind" and "band"
    name: str  # what the files of one object or tile have in common
    roles: Mapping[str, str]  # by kind; any other is ignored


PRODUCTS = (
    # Euclid's data product description. The hash and the time differ within a tile.
    Product(
        re.compile(
            r"EUC_MER_(?P<kind>BGSUB-MOSAIC|BGMOD|\w+-PSF|FINAL-\w+)-?(?P<band>[\w-]*?)"
            r"_(?P<tile>TILE\d+)-\w+?_\d{8}T[\d.]+Z_\d\d\.\d\d(?P<rest>.*)"
        ),
        r"EUC_MER_\g<tile>\g<rest>",
        {"BGSUB-MOSAIC": "image"},
    ),
    Product(
        re.compile(
            r"EUC_MER_MOSAIC-(?P<band>[\w-]+)-(?P<kind>RMS|FLAG)"
            r"_(?P<tile>TILE\d+)-\w+?_\d{8}T[\d.]+Z_\d\d\.\d\d(?P<rest>.*)"
        ),
        r"EUC_MER_\g<tile>\g<rest>",
        {"RMS": "rms", "FLAG": "mask"},
    ),
    # The Legacy Surveys' description of the files in coadd/.
    Product(
        re.compile(r"(legacysurvey-\d{4}[pm]\d{3})-(?P<kind>[a-z]+2?)(?:-(?P<band>\w+))?"),
        r"\1",
        {"image": "image", "invvar": "weight", "maskbits": "mask", "copsf": "psf"},
    ),
    # The WISE explanatory supplement's atlas images, and unWISE's coadds.
    Product(
        re.compile(r"(.+)-(?P<band>w[1-4])-(?P<kind>int|unc|cov)(-\d)"),
        r"\1-int\4",
        {"int": "image", "unc": "rms"},
    ),
    Product(
        re.compile(r"(.+)-(?P<band>w[1-4])-(?P<kind>img|invvar|std|n)(-[mu])"),
        r"\1\4",
        {"img": "image", "invvar": "weight"},
    ),
    # The Pan-STARRS archive's description of stacks.
    Product(
        re.compile(r"(.*skycell\.\d+\.\d+\.stk)\.(?P<band>[grizy])(\.unconv)(?:\.(?P<kind>\w+))?"),
        r"\1\3",
        {"": "image", "wt": "variance", "mask": "mask"},
    ),
)

# The HSC cutout service numbers each file by its row in the request, so only the position tells
# which are one object.
HSC_CUTOUT = re.compile(
    r"(\d+-(?:cutout|coadd|coadd\+bg))-(?:HSC-(?P<band>[GRIZY])2?|(?P<narrow>NB\d+))(-\d+-.+)"
)

# Pan-STARRS compresses the pixels of a sky cell with asinh, and its "weight" is a variance.
SOFTENING_CARD, OFFSET_CARD, PAN_STARRS_CARD = "BSOFTEN", "BOFFSET", "PSCAMERA"

# Cutana's cutout_writer_fits.py, which writes STRETCH = linear even when it has normalised.
STRETCH_CARD, LINEAR_STRETCHES = "STRETCH", ("", "linear", "none")
NORMALISED_UNITS = ("normalised", "normalized")

# A header that names its mask's bits does so as MP_<name> = <bit> (Rubin's afw, and HSC), or in a
# pair of cards for the name and the value (lsst.images; Pan-STARRS).
BIT_PREFIX = "MP_"
BIT_CARDS = {"MSKN": "MSKM", "MSKNAM": "MSKVAL"}
HARMLESS_BITS = " ".join(
    [
        # These mark a source.
        "DETECTED DETECTED_NEGATIVE BRIGHT_OBJECT NOT_DEBLENDED SOURCE OBJECT OBJECTS STARCORE",
        "INJECTED INJECTED_CORE INJECTED_TEMPLATE INJECTED_CORE_TEMPLATE FAKE",
        # These were repaired, or only describe how the image was made.
        "INTRP INTERPOLATED CR COSMIC_RAY CROSSTALK CLIPPED REJECTED INEXACT_PSF SUSPECT",
        "EDGE SENSOR_EDGE DETECTION_EDGE VIGNETTED PARTLY_VIGNETTED CONV.POOR",
    ]
).split()
ONE_IS_GOOD = re.compile(r"(?i)\b(1|true)\s*(=|:|is|means)\s*(good|valid|usable|unmasked)")

# The bits that make a pixel unusable, for masks that do not name theirs.
# JWST and Roman sum up in DO_NOT_USE (their dqflags.py).
DO_NOT_USE_TELESCOPES, DO_NOT_USE_BITS = ("JWST", "ROMAN"), (0,)
# SATUR and ALLMASK of each band, in the Legacy Surveys' "bitmasks". The rest mark sources and areas.
LEGACY_MASK = "maskbits"
LEGACY_BAD_BITS = {"g": (2, 5), "r": (3, 6), "z": (4, 7), "i": (14, 15)}
# Euclid's invalid bits (the VIS and NIR papers of Q1), less cosmic rays, telegraph noise and
# persistence: a mosaic inherits those flags from single exposures, but its median has none of them.
# VIS bits 18 and 24 mark sources. The bits of its ground-based bands are not published.
EUCLID_PREFIX = "EUC_"
EUCLID_BAD_BITS = {
    "vis": (0, 1, 2, 3, 5, 7, 8, 12, 15, 17, 21, 22),
    "nir": (0, 2, 3, 4, 6, 9, 10, 12, 18, 23),
}

# Cards that hold an AB zero point. Those of other forms are in `zero_points`.
ZERO_POINT_CARDS = "MAGZERO MAGZP MAGZPT PHOTZP ZEROPT ZP ZPAB ZP_AB ABMAGZP MAGZEROP".split()

# CASU's pipelines (VISTA, UKIDSS, VST) write this beside a MAGZPT that is for one second.
CASU_CARD = "MAGZRR"

# What an extension takes from an empty primary header.
INHERITED_CARDS = [
    *"FILTER BAND PIXSCALE UNIT TELESCOP EXPTIME FLUXMAG0 PHOTFLAM PHOTPLAM FPA.ZP".split(),
    *ZERO_POINT_CARDS,
    STRETCH_CARD,
    PAN_STARRS_CARD,
]
