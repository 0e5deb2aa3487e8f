#!/usr/bin/env bash
# Tries the packages, and the README's commands, each in a clean Debian 12. Takes root.
# Usage: check.sh [deb] [archive] [readme]
# shellcheck disable=SC2016 # the quoted scripts run within the clean system
set -euo pipefail

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
packages=$root/build/packages
work=$root/build/clean
version=$(sed -n 's/^project(Traceloom VERSION \([0-9.]*\).*/\1/p' "$root/CMakeLists.txt")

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
    unshare --mount --pid --fork bash -ec 'mount -t proc proc "$0/proc"; mount -t tmpfs tmpfs "$0/dev/shm"
        mount -t devpts devpts "$0/dev/pts"; exec "$@"' "$system" \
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

# The same with no X server. The protocol's log shows that the window has its title, and then a buffer.
sees_sample_on_wayland() {
    inside user "export XDG_RUNTIME_DIR=\$(mktemp -d) WAYLAND_DISPLAY=wayland-7
        weston --backend=headless-backend.so --use-pixman --socket=wayland-7 --width=1680 --height=1080 --debug --log=weston.log &
        until test -S \$XDG_RUNTIME_DIR/wayland-7; do kill -0 \$!; sleep 0.2; done
        WAYLAND_DEBUG=client $1 2>wayland.log &
        until sed -n '/xdg_toplevel.*set_title(.simulated-sample/,\$p' wayland.log | grep 'attach(wl_buffer' >/dev/null; do
            kill -0 \$!; ((SECONDS < 300)); sleep 0.5
        done
        sleep 3; kill -0 \$!; weston-screenshooter; mv wayland-screenshot*.png wayland.png"
}

# Text is drawn if it changes the picture. Without a font, two titles of one length would look the same.
draws_text() {
    inside user "sample=$2/share/traceloom/simulated-sample; cp -r \"\$sample\" abc; cp -r \"\$sample\" xyz
        $1 export kernels abc -o abc.png; $1 export kernels xyz -o xyz.png; $1 export kernels abc -o abc.svg
        if cmp -s abc.png xyz.png; then echo 'The picture has no text.'; exit 1; fi; grep -q 'Top kernels' abc.svg"
}

# Takes the prefix.
has_features() {
    cp -r "$root/tests/data" "$system/tmp/data"
    cp "$root/packaging/linux/try.sh" "$system/tmp"
    (
        cd "$root/resources"
        cmake -E tar cf "$system/tmp/data/job.zip" --format=zip simulated-sample
        cmake -E tar cf "$system/tmp/data/job.tar.zst" --zstd simulated-sample
        cmake -E tar cJf "$system/tmp/data/job.tar.xz" simulated-sample
        cmake -E tar cjf "$system/tmp/data/job.tar.bz2" simulated-sample
    )
    inside user "bash /tmp/try.sh $1 /tmp/data $version"
}

add_packages() {
    inside root "apt-get update -qq; apt-get install -qq -y --no-install-recommends $* >/dev/null"
}

add_display() {
    add_packages xvfb xdotool x11-apps
}

check_deb() {
    lintian --fail-on error "$packages"/traceloom_*.deb
    fresh_system deb
    cp "$packages"/traceloom_*.deb "$system/tmp"
    add_packages '/tmp/traceloom_*.deb'
    draws_text traceloom /usr
    has_features /usr
    add_display
    sees_sample user 'traceloom --sample'
    add_packages weston
    sees_sample_on_wayland 'traceloom --sample'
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
    has_features 'any\ folder'
    inside user 'for library in tbb sqlite archive isa-l zstd simdjson qt6-main qt6-charts open-trace-format2 protozero boost; do
        find "any folder"/share/doc/traceloom/licences/*$library* -type f | grep . >/dev/null; done'

    # The oldest C library that is promised is that of the toolchain.
    cp -a "$root"/build/environment/*-conda-linux-gnu/sysroot/lib64 "$system/tmp/glibc"
    inside user '/tmp/glibc/ld-linux-*.so.? --library-path /tmp/glibc "any folder/bin/traceloom" report findings index | grep "Rank 5"'

    inside user 'sh /tmp/traceloom-*.run; sh /tmp/traceloom-*.run; test -f .local/share/applications/traceloom.desktop'
    add_display
    sees_sample user '.local/bin/traceloom --sample'
    add_packages weston
    sees_sample_on_wayland '.local/bin/traceloom --sample'
    inside user '.local/opt/traceloom/uninstall; ! find .local -name "*traceloom*" | grep .'
}

check_readme() {
    fresh_system readme
    git clone -q "file://$root" "$system/root/traceloom"
    add_display
    sees_sample root 'TRACELOOM_BATCH_SIZE=12 traceloom/dev run' # as in CI, to halve the build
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
