"""Tables from other tools, and for them."""

import csv
import json
import subprocess
import sys

import h5py
import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet
from skies import pattern, read_csv, write_fits

from lensview.cli.main import main
from lensview.io.tables.positions import positions
from lensview.io.tables.reading import read_table

IDS = ["g1", "g0", "g2"]


def write_rows(path, *rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def test_a_parquet_table_of_rubin(tmp_path):
    columns = {"objectId": [611254454482904391, None], "coord_ra": [53.1, 53.2]}
    columns |= {"coord_dec": [-28.1, None], "band": ["r", None], "shape": [{"a": 1}, {"a": 2}]}
    parquet.write_table(pa.table(columns), tmp_path / "t.parquet")
    table = read_table(tmp_path / "t.parquet")
    assert (table.ids(), table.text("band")) == (["611254454482904391", ""], ["r", ""])
    np.testing.assert_array_equal(positions(table), [[53.1, 53.2], [-28.1, np.nan]])


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        (",value\nb,1\na,2\nc,3", ["b", "a", "c"]),
        ("Unnamed: 0,value\n12,1\n7,2", ["12", "7"]),
        (",name,value\n5,b,1\n3,a,2", ["b", "a"]),
        (",value\n0,1\n1,2\n2,3", None),
        (",ra,dec\n12,1,1\n7,2,2", None),
    ],
)
def test_an_unnamed_column_is_the_id_unless_it_counts_rows(tmp_path, text, ids):
    (tmp_path / "t.csv").write_text(text)
    table = read_table(tmp_path / "t.csv")
    assert (table.ids() if table.id_column else None) == ids


def zoobot_hdf5(path):
    with h5py.File(path, "w") as file:
        file["id_str"], file["label_cols"] = IDS, ["other", "ring"]
        file["predictions"] = [[[9, 9], [n - 0.5, n + 0.5]] for n in range(3)]


def astronomaly_parquet(path):
    parquet.write_table(pa.table({"score": [0.0, 1, 2], "__index_level_0__": IDS}), path)


def rows_under(*header, cell):
    return lambda path: write_rows(path, header, *(cell(name, n) for n, name in enumerate(IDS)))


@pytest.mark.parametrize(
    ("write", "column"),
    [
        (rows_under("id_str", "ring_pred", cell=lambda i, n: (f"data/{i}.jpg", n)), "ring_pred"),
        (rows_under("id_str", "ring_pred", cell=lambda i, n: (i, [n - 1.5, n + 1.5])), "ring_pred"),
        (rows_under("", "ring", "id_str", cell=lambda i, n: (n, n, i)), "ring"),
        (zoobot_hdf5, "ring_pred"),
        (rows_under("", "score", "human_label", cell=lambda i, n: (i, n, -1)), "t_score"),
        (astronomaly_parquet, "t_score"),
    ],
)
def test_scores_of_zoobot_and_astronomaly(stamps, tmp_path, run, exported, write, column):
    write(tmp_path / "t")
    run("import", stamps, tmp_path / "t", "--jobs", 1)
    rows = exported(stamps, "--all")
    assert [float(rows[name][column]) for name in IDS] == [0, 1, 2]


def zooniverse(path, *looks):
    """Each look is a volunteer, an object, an answer and a workflow."""
    header = "classification_id", "user_name", "workflow_name", "created_at"
    rows = [
        [
            900 + n,
            volunteer,
            workflow,
            f"2025-01-01 00:00:{59 - n % 60:02} UTC",
            json.dumps([{"task": "T1", "value": []}, {"task": "T0", "value": answer}]),
            json.dumps({"7" + name[1:]: {"retired": None, "#Filename": f"{name}.png"}}),
        ]
        for n, (volunteer, name, answer, workflow) in enumerate(looks)
    ]
    return write_rows(path, [*header, "annotations", "subject_data"], *rows)


def test_each_volunteer_of_zooniverse_is_a_grader(stamps, tmp_path, run, exported):
    yes = "![a lens](https://example.org/a.png) Yes, a lens"
    looks = [("Ann", "g0", yes), ("bo/b", "g0", "No"), ("Ann", "g1", "No"), ("Ann", "g1", yes)]
    path = zooniverse(tmp_path / "z.csv", *((*look, "lenses") for look in looks))
    run("import", stamps, path, "--map", "Yes, a lens=A,No=X", "--jobs", 1)
    found = {name: (r["grade_ann"], r["grade_bo/b"]) for name, r in exported(stamps).items()}
    assert found == {"g0": ("A", "X"), "g1": ("X", "")}  # the later look counts, wherever it stands


@pytest.mark.parametrize(
    ("answer", "grade"),
    [
        ([{"task": "T2", "value": "No"}, {"task": "T3", "value": [{"x": 1, "tool": 0}]}], "X"),
        ([{"x": 1, "y": 2, "tool": 0}], "A"),
        ([], "X"),
        ([{"choice": "No", "answers": {}}], "X"),
    ],
)
def test_other_kinds_of_task(stamps, tmp_path, run, exported, answer, grade):
    path = zooniverse(tmp_path / "z.csv", ("ann", "g0", answer, "lenses"))
    task = "T2" if "task" in str(answer) else "T0"
    run("import", stamps, path, "--grade", task, "--map", "Yes=A,No=X", "--jobs", 1)
    assert exported(stamps)["g0"]["grade"] == grade


def test_of_several_workflows_one_must_be_named(stamps, tmp_path, run, exported, capsys):
    path = zooniverse(
        tmp_path / "z.csv", ("ann", "g0", "Yes", "rings"), ("ann", "g1", "Yes", "arcs")
    )
    assert main(["import", str(stamps), str(path), "--map", "Yes=A"]) == 1
    assert "arcs T0" in capsys.readouterr().err
    run("import", stamps, path, "--grade", "arcs T0", "--map", "Yes=A", "--jobs", 1)
    assert list(exported(stamps)) == ["g1"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on open files")
def test_a_crowd_needs_few_open_files_and_gets_no_columns(stamps, tmp_path, exported):
    path = zooniverse(tmp_path / "z.csv", *((f"v{n}", "g0", "A", "lenses") for n in range(160)))
    code = (
        "import resource, sys; resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64));"
        "from lensview.cli.main import main; sys.exit(main())"
    )
    subprocess.run([sys.executable, "-c", code, "import", stamps, path, "--jobs", "1"], check=True)
    row = exported(stamps)["g0"]
    assert (row["grade"], row["votes"], "grade_v0" in row) == ("A", "160", False)


def test_a_flat_table_of_volunteers(stamps, tmp_path, run, exported):
    header = "classification_id", "user_name", "filename", "classification"
    path = write_rows(tmp_path / "z.csv", header, (9, "a", "g0.png", "A"), (9, "b", "g0.png", "A"))
    run("import", stamps, path, "--jobs", 1)
    assert exported(stamps)["g0"]["votes"] == "2"


def test_json_that_is_not_zooniverse_s_names_its_row(stamps, tmp_path, capsys):
    path = write_rows(tmp_path / "z.csv", ("user_name", "annotations", "subject_data"), "a[{")
    assert main(["import", str(stamps), str(path)]) == 1
    assert "classification 1" in capsys.readouterr().err


@pytest.mark.parametrize("seed", [None, 0, 7])
@pytest.mark.parametrize(
    ("names", "folder"),
    [(["VIS/{}", "Y/{}"], "VIS"), (["{}_g", "{}_r", "{}_r_psf"], "")],
)
def test_qt_stamp_visualizer_finds_its_own_list(tmp_path, run, vote, exported, names, folder, seed):
    stamps = tmp_path / "stamps"
    for number, (name, form) in enumerate((n, f) for n in ("b", "a10", "a9", "C") for f in names):
        write_fits(stamps / f"{form.format(name)}.fits", pattern(number))
    vote(stamps, "ana", a9="A")
    listed = sorted(path.name for path in (stamps / folder).glob("*.fits"))
    if seed is not None:
        np.random.default_rng(seed).shuffle(listed)
    ending = "" if seed is None else f"_{seed}"
    path = tmp_path / f"classification_single_ana_{len(listed)}{ending}.csv"
    run("export", stamps, "--format", "qt-stamp", "-o", path)
    rows = read_csv(path)
    assert [row["file_name"] for row in rows] == listed
    assert all((row["classification"] == "A") == row["file_name"].startswith("a9") for row in rows)
    next(row for row in rows if row["file_name"].startswith("a9"))["classification"] = "B"
    write_rows(
        path := path.with_name(path.name.replace("ana", "ben")),
        rows[0],
        *(r.values() for r in rows),
    )
    run("import", stamps, path, "--jobs", 1)
    assert [(r["grade_ana"], r["grade_ben"]) for r in exported(stamps).values()] == [("A", "B")]


def test_qt_stamp_visualizer_gets_only_subclasses_that_it_has(stamps, tmp_path, run):
    (tmp_path / "t.csv").write_text('id,grade,tags\ng0,X,"Dusty,Spiral"\ng1,X,Dusty\n')
    run("import", stamps, tmp_path / "t.csv", "--jobs", 1)
    run("export", stamps, "--format", "qt-stamp", "-o", tmp_path / "q.csv")
    found = [row["subclassification"] for row in read_csv(tmp_path / "q.csv")]
    assert found[:3] == ["Spiral", "X", "Empty"]
