<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.traceloom.Traceloom</id>
  <name>Traceloom</name>
  <summary>Explore multi-rank profiler traces</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>GPL-3.0-only</project_license>
  <description>
    <p>
      Open a folder with one trace per rank and see where the time goes, which rank makes the others wait, at which
      line of code, and what mending it would save. A timeline, a flame graph, a tree of the model, a roofline, memory
      by line of code and SQL queries share one selection.
    </p>
    <p>It reads traces of PyTorch, JAX, Perfetto, Nsight Systems and MPI, for jobs of up to a thousand ranks.</p>
    <p>A job on a cluster opens over SSH, with nothing to copy.</p>
  </description>
  <launchable type="desktop-id">traceloom.desktop</launchable>
  <provides>
    <binary>traceloom</binary>
    <mediatype>application/x-traceloom-view</mediatype>
  </provides>
  <releases>
    <release version="0.2.0" date="2026-12-31"/>
  </releases>
  <content_rating type="oars-1.1"/>
</component>
