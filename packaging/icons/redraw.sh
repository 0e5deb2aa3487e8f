#!/usr/bin/env bash
# Redraws the icons here from the program's SVG. Takes rsvg-convert, ImageMagick and png2icns.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
for size in 16 32 48 128 256 512; do
    rsvg-convert --width $size ../../resources/icons/traceloom.svg >"$scratch/traceloom-$size.png"
done
cp "$scratch"/traceloom-{48,256}.png .
convert "$scratch"/traceloom-{16,32,48,256}.png traceloom.ico
png2icns traceloom.icns "$scratch"/traceloom-{16,32,128,256,512}.png >/dev/null
