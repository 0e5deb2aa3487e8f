#!/usr/bin/env bash
# Makes the self-contained archive and its installer of a build against conda-forge's libraries.
# Usage: bundle.sh BUILD ENVIRONMENT OUT
set -euo pipefail

build=$1
environment=$(realpath "$2")
out=$3
here=$(dirname "${BASH_SOURCE[0]}")
name=traceloom-$("$build/bin/traceloom" --version | cut -d' ' -f2)-linux-$(uname -m)
stage=$(realpath "$build")/stage/$name
plugins=lib/qt6/plugins

copy_plugins() {
    local file
    for file in "$environment/$plugins"/{platforms/libq{xcb,offscreen,wayland*}.so,wayland-shell-integration/libxdg-shell.so} \
        "$environment/$plugins"/{wayland-decoration-client/libbradient.so,iconengines/libqsvgicon.so,imageformats/libqsvg.so} \
        "$environment/$plugins"/{platforminputcontexts/libcompose*.so,platformthemes/libqxdgdesktopportal.so}; do
        install -D "$file" "$stage/${file#"$environment/"}"
    done
    printf '[Paths]\nPrefix = ..\nPlugins = %s\n' "$plugins" >"$stage/bin/qt.conf"
}

# All but the C library. conda-forge's libraries look for each other relative to themselves, so they need no patching.
copy_libraries() {
    local soname path
    find "$stage/bin/traceloom" "$stage/$plugins" -type f -exec env LD_LIBRARY_PATH="$environment/lib" ldd {} + |
        awk '$2 == "=>" { print $1, $3 }' | sort -u | while read -r soname path; do
        if [[ $path == "$environment"/* ]]; then
            install "$(realpath "$path")" "$stage/lib/$soname"
            realpath "$path"
        elif [[ ! $soname =~ ^(lib(c|m|dl|rt|pthread|resolv|util)\.so|/.*ld-linux) ]]; then
            echo "bundle.sh: $soname is not in the environment" >&2
            exit 1
        fi
    done
}

# Takes the bundled libraries on standard input.
copy_licences() {
    local library record package licences=$stage/share/doc/traceloom/licences
    while read -r library; do
        grep -lF "\"${library#"$environment/"}\"" "$environment"/conda-meta/*.json
    done | sort -u | while read -r record; do
        package=$(basename "$record" .json)
        mkdir -p "$licences/$package"
        grep -m1 '"license":' "$record" | cut -d'"' -f4 >"$licences/$package/SPDX"
        package=$(grep -m1 '"extracted_package_dir":' "$record" | cut -d'"' -f4)
        if [[ -d $package/info/licenses ]]; then
            cp -rL "$package/info/licenses/." "$licences/$(basename "$record" .json)"
        fi
    done
    # What comes from Debian or is all headers, and two whose conda packages hold no text.
    for package in fonts-inter fonts-dejavu-core libopen-trace-format2-dev libprotozero-dev libboost1.74-dev \
        libfreetype6 libstdc++6; do
        install -Dm644 "/usr/share/doc/$package/copyright" "$licences/$package/copyright"
    done
}

copy_fonts() {
    install -Dm644 -t "$stage/share/traceloom/fonts" /usr/share/fonts/opentype/inter/Inter-{Regular,SemiBold,Bold,Italic}.otf \
        /usr/share/fonts/truetype/dejavu/DejaVuSans{,Mono}.ttf
    install -m644 "$here/fonts.conf" "$stage/share/traceloom"
}

rm -rf "$stage"
cmake --install "$build" --prefix "$stage" --strip >/dev/null
copy_plugins
copy_libraries | copy_licences
copy_fonts
strip --strip-debug "$stage"/lib/lib{stdc++,gcc_s}.so.*
chmod -R u+w,go-w,a+rX "$stage"

mkdir -p "$out"
tar -C "$(dirname "$stage")" --owner=0 --group=0 --sort=name -czf "$out/$name.tar.gz" "$name"
cat "$here/installer.sh" "$out/$name.tar.gz" >"$out/$name.run"
chmod 755 "$out/$name.run"
