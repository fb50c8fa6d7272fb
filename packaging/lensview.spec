# PyInstaller recipe: pyinstaller packaging/lensview.spec writes the folder dist/lensview.
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

root = Path(SPECPATH).parent

analysis = Analysis(
    [str(root / "packaging" / "bundle_main.py")],
    pathex=[str(root)],
    datas=[(str(root / "resources"), "lensview/resources"), *collect_data_files("pyvo", excludes=["**/tests"])],
    hiddenimports=[*collect_submodules("lensview"), *collect_submodules("loky"), "sep"],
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
