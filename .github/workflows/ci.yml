name: Test and bundle

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Test, lint and check the wheel
        if: runner.os == 'Linux'
        run: .ci/run
      - name: Test
        if: runner.os != 'Linux'
        run: python packaging/bootstrap.py test
      - name: Bundle
        run: |
          python packaging/bootstrap.py install  # for the X11 libraries that the bundle carries
          python -m pip install ".[bundle]"
          pyinstaller --noconfirm packaging/lensview.spec
          python packaging/check_install.py dist/lensview/lensview
          tar -C dist -czf lensview.tar.gz lensview
      - uses: actions/upload-artifact@v4
        with:
          name: lensview-${{ runner.os }}
          path: lensview.tar.gz
