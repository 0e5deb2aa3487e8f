# Untested: it has been checked with actionlint, and never run.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

jobs:
  linux:
    runs-on: ubuntu-latest
    container:
      image: debian:12
      options: --init # some tests wait for orphans to be reaped
    env:
      TRACELOOM_BATCH_SIZE: 12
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
          if-no-files-found: error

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
      - run: git config --global core.autocrlf false # the tests' data must keep its bytes
      - uses: actions/checkout@v4
      - uses: jurplel/install-qt-action@v4
        with:
          version: "6.10.*"
          modules: qtcharts
      - if: runner.os == 'Windows'
        uses: ilammy/msvc-dev-cmd@v1
      - if: runner.os == 'Windows'
        run: echo CXX=cl >> "$GITHUB_ENV" # MinGW is on the PATH too
      # vcpkg has no ISA-L for arm64 macOS. Naming its own folder keeps Homebrew's other headers from hiding vcpkg's.
      - if: runner.os == 'macOS'
        run: |
          brew install isa-l open-mpi pkgconf
          echo "CMAKE_PREFIX_PATH=$(brew --prefix isa-l)" >> "$GITHUB_ENV"
      - name: Build
        run: |
          git clone --depth 1 https://github.com/microsoft/vcpkg "$RUNNER_TEMP/vcpkg"
          cmake --preset release --toolchain "$RUNNER_TEMP/vcpkg/scripts/buildsystems/vcpkg.cmake" \
            -DCMAKE_PREFIX_PATH="$QT_ROOT_DIR" -DCCACHE_PROGRAM=OFF -DTRACELOOM_WARNINGS_AS_ERRORS=OFF
          cmake --build --preset release
      - name: Test
        run: ctest --preset release --exclude-regex browser_test
      - name: Package
        run: cpack --config build/release/CPackConfig.cmake
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: build/release/packages/Traceloom-*
          if-no-files-found: error

  # It takes the packages of the systems that succeeded, and names the others.
  draft:
    if: ${{ !cancelled() && github.ref_type == 'tag' }}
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
          notes=
          compgen -G '*.deb' || notes+="The Linux packages are missing. "
          compgen -G '*.exe' || notes+="The Windows installer is missing. "
          compgen -G '*.dmg' || notes+="The macOS disk image is missing. "
          sums=$(sha256sum -- *)
          echo "$sums" > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --title "Traceloom $GITHUB_REF_NAME" --notes "$notes" -- *
