#!/usr/bin/env bash
# Tries each library, command and file that a package has to bring. check.sh runs it within a clean system.
# Usage: try.sh PREFIX DATA VERSION
set -euo pipefail

prefix=$(realpath "$1")
data=$2
version=$3
share=$prefix/share
sample=$share/traceloom/simulated-sample
PATH=$prefix/bin:$PATH
cd "$(mktemp -d)"

# Takes a status, a pattern for the output, and the program's arguments.
expect() {
    local status=0
    traceloom "${@:3}" >output 2>errors || status=$?
    if ((status != $1)) || ! { [[ -z $2 ]] || grep -Eq "$2" output; }; then
        echo "traceloom ${*:3}: expected the status $1 and '$2', but got $status and:" >&2
        cat output errors >&2
        exit 1
    fi
}

expect 0 "^traceloom $version$" --version
zcat -f "$share"/man/man1/traceloom.1* | grep "^\.TH .*$version" >/dev/null
zcat -f "$share"/doc/traceloom/changelog* | grep "^traceloom ($version)" >/dev/null
grep -q "<release version=\"$version\"" "$share"/metainfo/org.traceloom.Traceloom.metainfo.xml
ls "$share"/{bash-completion/completions/traceloom,zsh/vendor-completions/_traceloom,traceloom/index-job.sbatch} >/dev/null
expect 0 '^what_if$' --complete report what_
# Every page and picture that the manual links to.
for page in "$share"/traceloom/manual/{README.md,docs/*.md}; do
    { grep -oP '\]\(\K[^:#)]+(?=[#)])' "$page" || true; } | while read -r link; do
        ls "${page%/*}/$link" >/dev/null
    done
done

for archive in job.zip job.tar.{zst,xz,bz2}; do
    expect 0 'Rank 5' report findings "$data/$archive"
done
for input in mpi-halo-4-ranks pytorch.pftrace jax-cpu-4-devices.xplane.pb; do
    expect 0 '^0,[1-9]' report overview "$data/$input" --format csv
done
expect 0 '^0,1,1000,4500,' report memory_peak "$data/simulated-old-snapshot.pickle" --format csv
expect 0 '' export memory "$data/simulated-old-snapshot.pickle" -o memory.png

expect 0 'gemm.*true' report what_if "$sample" --set 'change=kernel:gemm*0.5'
expect 0 backward report pass_breakdown "$sample"
expect 0 '^8,3' sql "SELECT COUNT(DISTINCT rank), sqrt(json_extract('[9]', '\$[0]')) FROM slice" "$sample" --format csv
expect 3 'Rank 5' check "$sample" --fail-on culprit
expect 0 '' check "$sample" --baseline "$sample"
expect 0 '' export report "$sample" -o report.html
expect 0 '' export timeline "$sample" --title 'A straggler' -o timeline.pdf
grep -aq /FontDescriptor timeline.pdf
expect 0 '' export trace "$sample" --ranks 4-5 -o part.sqlite
expect 0 '' export trace "$sample" --ranks 4-5 -o part.json.gz
expect 0 '^4,5$' sql 'SELECT MIN(rank), MAX(rank) FROM slice' part.json.gz --format csv

cp -r "$sample" traces
expect 0 '' index traces --slices -o job.index
rm -r traces
expect 0 '^8$' sql 'SELECT COUNT(DISTINCT rank) FROM slice' job.index --format csv

# Both ends of a remote job. In place of ssh, this runs the host's command here.
cat >here <<'END'
#!/bin/bash
exec sh -c "${!#}"
END
chmod +x here
expect 0 'Rank 5' report findings "host:$sample" --ssh ./here
