<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.traceloom.Traceloom</id>
  <name>Traceloom</name>
  <summary>Explore multi-rank profiler traces</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>GPL-3.0-only</project_license>
  <description>
    <p>
      Open a folder with one trace per rank and see where the time goes, which rank makes the others wait, and why.
      A timeline, a kernel breakdown, an overlap view and a flame graph share one selection.
    </p>
    <p>It reads traces of PyTorch, JAX, Perfetto, Nsight Systems and MPI, for jobs of up to a thousand ranks.</p>
  </description>
  <launchable type="desktop-id">traceloom.desktop</launchable>
  <provides>
    <binary>traceloom</binary>
    <mediatype>application/x-traceloom-view</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
