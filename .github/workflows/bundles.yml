name: Bundles

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  bundle:
    strategy:
      fail-fast: false
      matrix:
        # The Linux bundle needs the glibc that it was built on, so build on an old one.
        os: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install the libraries that Qt needs
        if: runner.os == 'Linux'
        run: >
          sudo apt-get update && sudo apt-get install --yes xvfb xdotool fonts-dejavu-core
          libegl1 libgl1 libdbus-1-3 libfontconfig1 libglib2.0-0 libxkbcommon-x11-0 libx11-xcb1
          libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0
          libxcb-render-util0 libxcb-shape0 libxcb-sync1 libxcb-util1 libxcb-xfixes0 libxcb-xkb1
      - run: python -m pip install --editable ".[dev]"
      - run: python packaging/build.py
      - name: Make the installer
        if: runner.os == 'Windows'
        run: choco install nsis --no-progress --yes && python packaging/installer.py
      - name: Try the bundle under Xvfb
        if: runner.os == 'Linux'
        run: xvfb-run -a python packaging/smoke_test.py --untimed
      - name: Try the bundle
        if: runner.os != 'Linux'
        run: python packaging/smoke_test.py
      - uses: actions/upload-artifact@v4
        with:
          name: ascend-viewer-${{ runner.os }}
          path: |
            dist/*.tar.gz
            dist/*.zip
            dist/*-setup.exe
            dist/*.dmg
          if-no-files-found: error
