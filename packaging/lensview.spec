# PyInstaller recipe: pyinstaller packaging/lensview.spec writes the folder dist/lensview.
from importlib.util import find_spec
from pathlib import Path

from PyInstaller.utils.hooks import collect_all, collect_data_files, collect_submodules

root = Path(SPECPATH).parent
datas = [(str(root / "lensview" / "model" / "weights.json"), "lensview/model")]
datas += [(str(root / "resources"), "lensview/resources"), *collect_data_files("pyvo", excludes=["**/tests"])]
modules = [*collect_submodules("lensview"), *collect_submodules("loky"), "sep"]

# astropy imports asdf wherever it is installed, and asdf finds its schemas and converters by entry point.
ROMAN = "asdf asdf_astropy asdf_standard asdf_coordinates_schemas asdf_transform_schemas asdf_wcs_schemas gwcs"
for package in filter(find_spec, ROMAN.split()):
    files, _, submodules = collect_all(package, filter_submodules=lambda name: "test" not in name)
    datas += files
    modules += submodules

analysis = Analysis(
    [str(root / "packaging" / "bundle_main.py")],
    pathex=[str(root)],
    datas=datas,
    hiddenimports=modules,
    hooksconfig={"matplotlib": {"backends": ["Agg", "PDF"]}},
    excludes=["dask", "distributed", "numba", "pytest", "tkinter"],
)
program = EXE(
    PYZ(analysis.pure),
    analysis.scripts,
    exclude_binaries=True,
    name="lensview",
    icon=str(root / "resources" / "lensview.png"),
)
COLLECT(program, analysis.binaries, analysis.datas, name="lensview")
