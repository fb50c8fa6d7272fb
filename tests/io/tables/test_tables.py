import gzip

import numpy as np
import pytest
from astropy.coordinates import Angle
from astropy.table import MaskedColumn, Table
from hypothesis import given
from hypothesis import strategies as st

from lensview import LensviewError
from lensview.io.tables.positions import positions
from lensview.io.tables.reading import read_table
from lensview.io.tables.writing import write_table
from lensview.model.catalogue import Catalogue

IDS = ["-506795428267682807", "007", "é 1"]
RA, DEC = [150.125, 15.5, 359.0], [-0.5, 2.25, -45.0]
CLEAN = "id,ra,dec\n-506795428267682807,150.125,-0.5\n007,15.5,2.25\né 1,359,-45\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "clean": CLEAN.encode(),
    "semicolons and decimal commas": SEMICOLONS.encode(),
    "byte-order mark and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac line ends": CLEAN.replace("\n", "\r").encode(),
    "Windows code page": CLEAN.encode("cp1252"),
    "Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "title and empty rows": f"My lenses, final;;\n;;\n{SEMICOLONS};;\n\n".encode(),
    "separator line": f"sep=;\n{SEMICOLONS}".encode(),
    "other names": CLEAN.replace("id,ra,dec", "Object ID, RA (deg), Declination").encode(),
    "comments": ("# made today\n#" + CLEAN).encode(),
    "spaces": CLEAN.replace("é 1", '"é 1"').replace(",", "   ").encode(),
    "sexagesimal": "id,RA,Dec\n-506795428267682807,10:00:30,-00:30:00\n007,01h02m00s,+02°15′00″\né 1,23 56 00.0,−45 00 00\n".encode(),  # noqa: E501
    "compressed": gzip.compress(CLEAN.encode()),
}


def read(tmp_path, content):
    (tmp_path / "t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(tmp_path / "t.csv")


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_people_save_it(tmp_path, form):
    table = read(tmp_path, SAVED[form])
    assert table.ids() == IDS
    np.testing.assert_allclose(positions(table), [RA, DEC])


@pytest.mark.parametrize("kind", ["fits", "votable", "ascii.ecsv"])
def test_a_long_id_among_blanks_keeps_its_digits(tmp_path, kind):
    ids = MaskedColumn([-506795428267682807, 1, 2], mask=[0, 1, 0])
    Table({"OBJECT_ID": ids, "ALPHA_J2000": RA, "DELTA_J2000": DEC}).write(
        str(tmp_path / "t"), format=kind
    )
    table = read_table(tmp_path / "t")
    assert table.ids() == ["-506795428267682807", "", "2"]
    np.testing.assert_allclose(positions(table), [RA, DEC])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,x\na,1\n", "no RA column"),
        ("id,ra,dec\na,1,99\n", "99 is not a possible Dec"),
        ("id,ra,dec\na,1,north\n", "“north” in column dec"),
        ('id,ra,dec\na,"1,234",2\n', "decimal comma"),
        ("id,ra,dec\na,1,2\nb,1,5,2,5\nc,1,2\n", "line 3"),
        ("id,ra,dec\n1.02E+17,1,2\n", "rounded the id"),
        ("", "empty"),
    ],
)
def test_an_ambiguous_table_names_the_cause(tmp_path, text, cause):
    with pytest.raises(LensviewError, match=cause):
        table = read(tmp_path, text)
        positions(table), table.ids()


@given(st.text("=+-@'\",;a1 é\n", min_size=1).filter(lambda text: text == text.strip()))
def test_text_survives_a_csv_and_is_never_a_formula(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("csv") / "t.csv"
    write_table({"comment": np.array([text]), "id": np.array(["-12.5_3"]), "ra": np.ones(1)}, path)
    assert read_table(path).text("comment") == [text]
    assert ",-12.5_3," in path.read_text()
    assert path.read_text().splitlines()[1].lstrip('"')[:1] not in ("=", "@")


def test_real_catalogues(real_data):
    for name in (
        "euclid_q1_discovery_engine_excerpt.csv",
        "euclid_q1_mer.vot",
        "huang2021_published_catalog.csv",
    ):
        table = read_table(real_data / "tables" / name)
        assert len(table) > 5
        assert np.isfinite(positions(table)).all()
    for name in ("sextractor_cymorph_test.cat", "sextractor_dinos_pysex.cat"):
        assert np.isfinite(read_table(real_data / "tables" / name).numbers("X_IMAGE")).all()


@given(st.floats(0, 359.9), st.floats(-89.9, 89.9), st.sampled_from([":", " ", "fromunit"]))
def test_sexagesimal_positions_agree_with_astropy(ra, dec, separator):
    angles = Angle(ra, "deg").to("hourangle"), Angle(dec, "deg")
    ra_text, dec_text = (np.array([each.to_string(sep=separator, precision=6)]) for each in angles)
    found = positions(Catalogue("table", {"ra": ra_text, "dec": dec_text}, {}))
    np.testing.assert_allclose(np.ravel(found), [ra, dec], atol=1e-7)
