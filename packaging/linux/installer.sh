#!/bin/sh
# Installs Traceloom for one user. The self-contained archive follows the last line of this script.
# shellcheck disable=SC2317 # it loses track of functions that are called by name
set -eu

data=${XDG_DATA_HOME:-$HOME/.local/share}
folder=$HOME/.local/opt/traceloom
link=$HOME/.local/bin/traceloom
entry=$data/applications/traceloom.desktop
action=install_program

usage() {
    echo "Usage: sh $0 [--prefix FOLDER] [--uninstall]"
    echo "Installs Traceloom into FOLDER, by default $folder, with a menu entry and $link."
}

# After a double click there is no terminal to read.
tell() {
    echo "$1"
    if [ ! -t 1 ] && [ ! -p /dev/stdout ] && command -v notify-send >/dev/null; then
        notify-send Traceloom "$1" 2>/dev/null || true
    fi
}

fail() {
    tell "$1" >&2
    exit 1
}

is_ours() {
    [ -f "$folder/share/traceloom/installed" ]
}

refresh_desktop() {
    update-mime-database "$data/mime" 2>/dev/null || true
    update-desktop-database "$data/applications" 2>/dev/null || true
}

# Calls its argument with each file of the installation that the desktop looks for, and the place where it looks.
for_each_link() {
    "$1" "$folder/bin/traceloom" "$link"
    for file in mime/packages/traceloom.xml icons/hicolor/scalable/apps/traceloom.svg man/man1/traceloom.1 \
        bash-completion/completions/traceloom zsh/vendor-completions/_traceloom; do
        "$1" "$folder/share/$file" "$data/$file"
    done
}

add_link() {
    if [ -e "$2" ] && [ ! -L "$2" ]; then
        echo "Left $2 as it is." >&2
        return
    fi
    mkdir -p "$(dirname "$2")"
    ln -sfn "$1" "$2"
}

remove_link() {
    if [ "$(readlink "$2")" = "$1" ]; then
        rm "$2"
    fi
}

write_menu_entry() {
    # A desktop entry escapes twice, and takes % for a field.
    program=$(printf '%s' "$folder/bin/traceloom" | sed 's/\\/\\\\\\\\/g; s/["`$]/\\\\&/g; s/%/%%/g')
    mkdir -p "$data/applications"
    {
        grep -v '^Exec=' "$folder/share/applications/traceloom.desktop"
        printf 'Exec="%s" %%F\nX-Traceloom-Folder=%s\n' "$program" "$folder"
    } >"$entry"
}

install_program() {
    if [ -e "$folder" ] && ! is_ours && [ -n "$(ls -A "$folder")" ]; then
        fail "$folder holds other files. Choose an empty or a new folder with --prefix."
    fi
    script_lines=$(grep -an -m1 '^exit$' "$0" | cut -d: -f1)
    mkdir -p "$(dirname "$folder")"
    fresh=$(mktemp -d "$folder.XXXXXX")
    trap 'rm -rf "$fresh"' EXIT
    tail -n "+$((script_lines + 1))" "$0" | tar -xzf - -C "$fresh" --strip-components=1 --no-same-owner ||
        fail "Traceloom could not be unpacked. The download may be incomplete, or the disk full."
    problem=$("$fresh/bin/traceloom" --version 2>&1) || fail "Traceloom does not run on this system: $problem"
    head -n "$script_lines" "$0" >"$fresh/uninstall"
    chmod 755 "$fresh" "$fresh/uninstall"
    touch "$fresh/share/traceloom/installed"
    rm -rf "$folder"
    mv "$fresh" "$folder"
    for_each_link add_link
    write_menu_entry
    refresh_desktop
    tell "Traceloom is in your menu, and at $link. To remove it, run $folder/uninstall."
}

uninstall_program() {
    is_ours || fail "Traceloom is not installed in $folder."
    for_each_link remove_link
    if grep -qsxF "X-Traceloom-Folder=$folder" "$entry"; then
        rm "$entry"
    fi
    rm -rf "$folder"
    refresh_desktop
    tell "Traceloom is removed. Its settings stay in ${XDG_CONFIG_HOME:-$HOME/.config}/traceloom."
}

if [ "$(basename "$0")" = uninstall ]; then
    action=uninstall_program
    folder=$(dirname "$0")
fi
while [ $# -gt 0 ]; do
    case $1 in
    --uninstall) action=uninstall_program ;;
    --prefix=?*) folder=${1#*=} ;;
    --prefix)
        shift
        folder=${1:?--prefix takes a folder}
        ;;
    --help | -h)
        usage
        exit 0
        ;;
    *)
        usage >&2
        exit 2
        ;;
    esac
    shift
done
folder=$(realpath -ms "$folder")
$action
exit
