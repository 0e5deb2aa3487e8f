<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-traceloom-view">
    <comment>Traceloom view</comment>
    <icon name="traceloom"/>
    <glob pattern="*.traceloom"/>
  </mime-type>
  <mime-type type="application/x-traceloom-index">
    <comment>Traceloom index</comment>
    <icon name="traceloom"/>
    <glob pattern="*.traceloom-index"/>
  </mime-type>
  <!-- Only the endings that profilers give, so that other JSON files keep their program. -->
  <mime-type type="application/x-profiler-trace">
    <comment>Profiler trace</comment>
    <glob pattern="*.trace.json"/>
    <glob pattern="*.trace.json.gz"/>
    <glob pattern="*.trace.json.zst"/>
    <glob pattern="*.pftrace"/>
    <glob pattern="*.perfetto-trace"/>
    <glob pattern="*.xplane.pb"/>
    <glob pattern="*.otf2"/>
  </mime-type>
  <!-- PyTorch's own name is dump_snapshot.pickle. Most other pickles are no snapshots. -->
  <mime-type type="application/x-pytorch-memory-snapshot">
    <comment>PyTorch memory snapshot</comment>
    <glob pattern="*snapshot.pickle"/>
  </mime-type>
</mime-info>
