"""What lensview writes replaces only its own, and holds any text."""

import json
import tracemalloc

import h5py
import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table
from PIL import Image
from skies import galaxy, noisy, read_csv, write_fits

from lensview import open_survey
from lensview.cli.main import main
from lensview.io.tables.reading import read_table
from lensview.io.tables.writing import write_table

COMMANDS = {
    "g1.fits": "find {stamps} -o {tmp}/f.csv --residuals {out}",
    "g2.fits": "export {stamps} --all --format modelling -o {out}",
    "m.lenstronomy.json": "model {stamps} -o {out}/m.csv --where id=g2",
    "clusters.csv": "cluster {stamps} -o {tmp}/c.csv --clusters 2 --figures {out}",
    "cluster_01.png": "cluster {stamps} -o {tmp}/c.csv --clusters 2 --figures {out}",
    "summary.csv": "evaluate {stamps} -o {out}",
    "completeness.pdf": "evaluate {stamps} -o {out}",
    "objects.h5": "find {stamps} -o {tmp}/f.csv -w {out}",
    "fetched.csv": "fetch {tmp}/t.csv --survey legacy -o {out} --server http://127.0.0.1:9",
}


def words(command, stamps):
    places = {"stamps": stamps, "tmp": stamps.parent, "out": stamps.parent / "out"}
    return [word.format(**places) for word in command.split()]


@pytest.mark.parametrize("name", COMMANDS)
def test_a_file_that_is_not_lensviews_is_never_replaced(stamps, tmp_path, capsys, name):
    (tmp_path / "t.csv").write_text("id,ra,dec\na,150,2\n")
    theirs = write_fits(tmp_path / "out" / name, noisy(galaxy()))
    before = theirs.read_bytes()
    assert main(words(COMMANDS[name], stamps)) == 1
    assert str(theirs) in capsys.readouterr().err
    assert ([*theirs.parent.iterdir()], theirs.read_bytes()) == ([theirs], before)


def test_an_output_replaces_only_its_own_kind(stamps, run):
    residuals, for_modelling = (words(COMMANDS[name], stamps) for name in ("g1.fits", "g2.fits"))
    run(*residuals)
    run(*residuals)
    assert main(for_modelling) == 1


def test_no_figure_of_an_earlier_grouping_is_left(stamps, tmp_path, run):
    for count in (3, 2):
        run(
            "cluster",
            stamps,
            "-o",
            tmp_path / "c.csv",
            "--clusters",
            count,
            "--figures",
            tmp_path / "o",
        )
    assert len(list(tmp_path.glob("o/cluster_*.png"))) == 2


def test_tables_of_one_name_add_to_one_file_of_models(stamps, tmp_path, run):
    run("model", stamps, "-o", tmp_path / "m.csv", "--where", "id=g2,g5")
    run("model", stamps, "-o", tmp_path / "m.fits", "--where", "id=g0,g2")
    assert set(json.loads((tmp_path / "m.lenstronomy.json").read_text())) == {"g0", "g2", "g5"}


def test_a_contact_sheet_among_pictures_is_no_object(tmp_path, run):
    (folder := tmp_path / "s").mkdir()
    for number in range(70):
        pixels = np.clip(20 + noisy(galaxy(), number), 0, 255).astype(np.uint8)
        Image.fromarray(pixels).save(folder / f"p{number}.png")
    ids = open_survey(folder).ids
    run("export", folder, "-o", folder / "sheet.png", "--top", 3)
    assert open_survey(folder).ids == ids
    with Image.open(folder / "sheet.png") as sheet:
        sheet.verify()


def test_ids_too_long_for_a_file_name(tmp_path, run):
    ids = ["é" * 200 + end for end in "ab"]
    with h5py.File(tmp_path / "s.h5", "w") as file:
        file["images"] = np.array([noisy(galaxy(), seed) for seed in range(2)])[:, None]
        file["id"] = np.array(ids, h5py.string_dtype())
    run("find", tmp_path / "s.h5", "-o", tmp_path / "f.csv", "--residuals", tmp_path / "r")
    assert {row["status"] for row in read_csv(tmp_path / "f.csv")} == {"ok"}
    assert sorted(fits.getval(path, "ID")[-1] for path in tmp_path.glob("r/*")) == ["a", "b"]


@pytest.mark.parametrize("ending", ["csv", "ecsv", "vot", "fits"])
def test_awkward_text_comes_back(tmp_path, ending):
    ids, comments = ["#7", "# 8", "#", "a"], ["one\n#two\n\nthree", "", "é, 'so'", "y" * 200_000]
    columns = {"id": np.array(ids, object), "comment": np.array(comments, object)}
    write_table(
        columns | {"n": np.ma.masked_less([1, -1, 3, 4], 0)}, path := tmp_path / f"t.{ending}"
    )
    table = read_table(path)
    assert (table.ids(), table.text("comment"), table.text("n")) == (
        ids,
        comments,
        ["1", "", "3", "4"],
    )
    if ending == "ecsv":
        assert list(Table.read(path)["id"]) == ids


@pytest.mark.parametrize("ending", ["csv", "ecsv", "vot", "fits"])
def test_one_long_comment_is_not_padded_into_every_row_in_memory(tmp_path, ending):
    comments = np.array(["y" * 50_000] + [""] * 3000, object)
    tracemalloc.start()
    write_table({"n": np.arange(3001), "comment": comments}, path := tmp_path / f"t.{ending}")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 140e6  # padded, the column alone takes 150 MB as bytes and 600 MB as text
    assert read_table(path).numbers("n").tolist() == list(range(3001))


def test_a_role_for_a_name_that_nothing_has_is_refused(stamps, tmp_path, capsys):
    command = ["find", str(stamps), "-o", str(tmp_path / "f.csv"), "-w", str(tmp_path / "w")]
    assert main([*command, "--role", "TYPO=noise"]) == 1
    assert "typo" in capsys.readouterr().err
    assert not (tmp_path / "w").exists()


def test_a_quoted_id_is_no_comment(tmp_path):
    (tmp_path / "t.csv").write_text('id,grade\n"# 8,x",A\n# a note\n"# another, quoted",\n007,B\n')
    assert read_table(tmp_path / "t.csv").ids() == ["# 8,x", "007"]
