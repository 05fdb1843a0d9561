name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

env:
  ORT_DISABLE_TELEMETRY: "1"

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@v2
      - if: runner.os == 'Linux'
        run: .ci/run
      - if: runner.os == 'macOS'
        run: brew install libomp
      - if: runner.os != 'Linux'
        run: python dev.py test

  build:
    if: github.ref_type == 'tag'
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - name: Check that the tag names the version
        run: test "$GITHUB_REF_NAME" = "v$(python3 -c 'import trepan; print(trepan.__version__)')"
      - uses: mamba-org/setup-micromamba@v2
      - uses: astral-sh/setup-uv@v6
      - run: |
          sudo apt-get update -qq
          sudo apt-get install -qq --no-install-recommends nsis librsvg2-bin imagemagick zip unzip \
            debootstrap debian-archive-keyring desktop-file-utils xvfb xdotool tesseract-ocr
      - run: |
          for system in windows linux macos; do python3 packaging/build.py "$system"; done
          python3 packaging/verify.py macos
          sudo env "PATH=$PATH" python3 packaging/verify.py linux
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: dist
          compression-level: 0

  try-on-windows:
    needs: build
    runs-on: windows-latest
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: packages
      - run: |
          Start-Process (Get-Item Trepan-*.exe).FullName -ArgumentList /S -Wait
          & "$env:LOCALAPPDATA\Programs\Trepan\trepan-gui.cmd" --sample loans --save loans.png

  try-on-macos:
    needs: build
    runs-on: macos-latest
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: packages
      - run: |
          unzip -q Trepan-*-macos-arm64.zip
          Trepan.app/Contents/MacOS/trepan-gui --sample loans --save loans.png
          Trepan.app/Contents/MacOS/python3.12 -I -c "import lightgbm, onnxruntime, xgboost"

  release:
    needs: [test, try-on-windows, try-on-macos]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: packages
          path: dist
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
