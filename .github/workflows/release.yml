# Untested: it has been checked with actionlint, and never run.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

jobs:
  linux:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates curl git
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: ./dev test
      - run: ./dev package
      - uses: actions/upload-artifact@v4
        with:
          name: linux
          path: build/packages/traceloom*

  windows-and-macos:
    strategy:
      fail-fast: false
      matrix:
        system: [windows-2022, macos-26]
    runs-on: ${{ matrix.system }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: jurplel/install-qt-action@v4
        with:
          version: "6.10.*"
          modules: qtcharts
      - if: runner.os == 'Windows'
        uses: ilammy/msvc-dev-cmd@v1
      - if: runner.os == 'macOS'
        run: brew install autoconf automake libtool nasm open-mpi
      - name: Build
        run: |
          git clone --depth 1 https://github.com/microsoft/vcpkg "$RUNNER_TEMP/vcpkg"
          cmake --preset release --toolchain "$RUNNER_TEMP/vcpkg/scripts/buildsystems/vcpkg.cmake" -DTRACELOOM_WARNINGS_AS_ERRORS=OFF
          cmake --build --preset release
      - name: Test
        run: ctest --preset release --exclude-regex browser_test
      - name: Package
        run: cpack --config build/release/CPackConfig.cmake
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: build/release/packages/Traceloom-*

  draft:
    if: github.ref_type == 'tag'
    needs: [linux, windows-and-macos]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sums=$(sha256sum -- *)
          echo "$sums" > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --title "Traceloom $GITHUB_REF_NAME" -- *
