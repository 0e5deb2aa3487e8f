#!/usr/bin/env bash
# Tries the packages, and the README's commands, each in a clean Debian 12. Takes root.
# Usage: check.sh [deb] [archive] [readme]
# shellcheck disable=SC2016 # the quoted scripts run within the clean system
set -euo pipefail

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
packages=$root/build/packages
work=$root/build/clean

# Leaves a new copy of the clean system at $system.
fresh_system() {
    if [[ ! -f $work/base.done ]]; then
        rm -rf --one-file-system "$work/base"
        mkdir -p "$work"
        debootstrap --variant=minbase bookworm "$work/base" >"$work/base.log"
        touch "$work/base.done"
    fi
    system=$work/$1
    rm -rf --one-file-system "$system"
    cp -a "$work/base" "$system"
    cp /etc/resolv.conf /etc/hosts "$system/etc"
    echo force-unsafe-io >"$system/etc/dpkg/dpkg.cfg.d/throwaway"
    inside root 'useradd -m user'
}

# Its mounts are in a namespace of their own, and so end with the command.
inside() {
    local home=/home/$1
    [[ $1 != root ]] || home=/root
    unshare --mount --pid --fork bash -ec 'mount -t proc proc "$0/proc"; mount -t tmpfs tmpfs "$0/dev/shm"; exec "$@"' "$system" \
        chroot --userspec="$1:$1" "$system" env -i HOME="$home" PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 \
        DEBIAN_FRONTEND=noninteractive bash -euo pipefail -c "cd; $2"
}

# Waits for the window of the command to show the sample, and takes a picture of it.
sees_sample() {
    rm -f "$system/tmp/.X7-lock" # an earlier server was killed with its namespace
    inside "$1" "Xvfb :7 -noreset -nolisten tcp -nolisten local -screen 0 1680x1080x24 2>/dev/null & export DISPLAY=:7
        until xdotool getmouselocation &>/dev/null; do kill -0 \$!; sleep 0.2; done
        $2 &
        until xdotool search --onlyvisible --name '^simulated-sample' >/dev/null; do kill -0 \$!; sleep 0.5; done
        sleep 3; kill -0 \$!; xwd -root -silent >window.xwd"
}

# Text is drawn if it changes the picture. Without a font, two titles of one length would look the same.
draws_text() {
    inside user "sample=$2/share/traceloom/simulated-sample; cp -r \"\$sample\" abc; cp -r \"\$sample\" xyz
        $1 export kernels abc -o abc.png; $1 export kernels xyz -o xyz.png; $1 export kernels abc -o abc.svg
        if cmp -s abc.png xyz.png; then echo 'The picture has no text.'; exit 1; fi; grep -q 'Top kernels' abc.svg"
}

add_display() {
    inside root 'apt-get update -qq; apt-get install -qq -y --no-install-recommends xvfb xdotool x11-apps >/dev/null'
}

check_deb() {
    lintian --fail-on error "$packages"/traceloom_*.deb
    fresh_system deb
    cp "$packages"/traceloom_*.deb "$system/tmp"
    inside root 'apt-get update -qq; apt-get install -qq -y --no-install-recommends /tmp/traceloom_*.deb >/dev/null'
    draws_text traceloom /usr
    add_display
    sees_sample user 'traceloom --sample'
    inside root 'apt-get purge -qq -y traceloom >/dev/null; ! find /etc /usr -iname "*traceloom*" | grep .'
}

check_archive() {
    fresh_system archive
    cp "$packages"/traceloom-*.{tar.gz,run} "$system/tmp"
    inside root '! ldconfig -p | grep -E "libQt|libX11|libxcb|libGL|libfontconfig"'
    inside user 'mkdir "any folder"; tar -xzf /tmp/traceloom-*.tar.gz -C "any folder" --strip-components=1
        "any folder/bin/traceloom" index "any folder/share/traceloom/simulated-sample" -o index
        "any folder/bin/traceloom" report findings index | grep "Rank 5"
        { "any folder/bin/traceloom" || true; } 2>&1 | grep "traceloom report"'
    draws_text '"any folder/bin/traceloom"' 'any\ folder'

    # The oldest C library that is promised is that of the toolchain.
    cp -a "$root"/build/environment/*-conda-linux-gnu/sysroot/lib64 "$system/tmp/glibc"
    inside user '/tmp/glibc/ld-linux-*.so.? --library-path /tmp/glibc "any folder/bin/traceloom" report findings index | grep "Rank 5"'

    inside user 'sh /tmp/traceloom-*.run; sh /tmp/traceloom-*.run; test -f .local/share/applications/traceloom.desktop'
    add_display
    sees_sample user '.local/bin/traceloom --sample'
    inside user '.local/opt/traceloom/uninstall; ! find .local -name "*traceloom*" | grep .'
}

check_readme() {
    fresh_system readme
    git clone -q "file://$root" "$system/root/traceloom"
    add_display
    sees_sample root 'traceloom/dev run'
    inside root 'cd traceloom; ./dev test; cmake --install build/release --prefix /opt/traceloom >/dev/null
        cd; rm -rf traceloom; /opt/traceloom/bin/traceloom report findings /opt/traceloom/share/traceloom/simulated-sample | grep "Rank 5"'
    sees_sample root '/opt/traceloom/bin/traceloom --sample'
}

(($# > 0)) || set -- deb archive readme
for check in "$@"; do
    case $check in
    deb) check_deb ;;
    archive) check_archive ;;
    readme) check_readme ;;
    *)
        echo "Usage: check.sh [deb] [archive] [readme]" >&2
        exit 2
        ;;
    esac
    echo "Passed: $check. Its pictures are in $system."
done
