add_library(traceloom_core STATIC
    analysis/activity.cpp
    analysis/analysis.cpp
    analysis/chart.cpp
    analysis/class_times.cpp
    analysis/comm_comp_overlap.cpp
    analysis/compare/breakdown_diff.cpp
    analysis/compare/trace_diff.cpp
    analysis/diagnostics.cpp
    analysis/flame_graph.cpp
    analysis/folded_stacks.cpp
    analysis/hardware/counter_stats.cpp
    analysis/hardware/cupti_kernels.cpp
    analysis/highlight.cpp
    analysis/highlight_queries.cpp
    analysis/idle/aten_op_delay.cpp
    analysis/idle/idle_time_breakdown.cpp
    analysis/idle/kernel_sequences.cpp
    analysis/idle/launch_stats.cpp
    analysis/idle/launches.cpp
    analysis/idle/name_sequences.cpp
    analysis/idle/queue_length_levels.cpp
    analysis/idle_gap.cpp
    analysis/kernel_breakdown.cpp
    analysis/kernel_groups.cpp
    analysis/kernel_stats.cpp
    analysis/kernel_type_breakdown.cpp
    analysis/memory/memory_bandwidth_levels.cpp
    analysis/memory/memory_timeline.cpp
    analysis/overlap_breakdown.cpp
    analysis/overview.cpp
    analysis/parameters.cpp
    analysis/path/critical_path.cpp
    analysis/path/device_edges.cpp
    analysis/path/host_edges.cpp
    analysis/path/path_graph.cpp
    analysis/programs/dcn_collective_stats.cpp
    analysis/programs/hlo_stats.cpp
    analysis/ranks/blame.cpp
    analysis/ranks/chance.cpp
    analysis/ranks/collective_charts.cpp
    analysis/ranks/collectives.cpp
    analysis/ranks/culprits.cpp
    analysis/ranks/finding.cpp
    analysis/ranks/findings.cpp
    analysis/ranks/job_wide_losses.cpp
    analysis/ranks/late_arrival.cpp
    analysis/ranks/rank_blame.cpp
    analysis/ranks/rank_order.cpp
    analysis/ranks/slow_links.cpp
    analysis/ranks/stragglers.cpp
    analysis/registry.cpp
    analysis/row_filter.cpp
    analysis/slice_facts.cpp
    analysis/slice_stats.cpp
    analysis/slice_totals.cpp
    analysis/spread.cpp
    analysis/summary.cpp
    analysis/table.cpp
    analysis/table_writer.cpp
    analysis/temporal_breakdown.cpp
    analysis/time/annotation_breakdown.cpp
    analysis/time/execution_trace_links.cpp
    analysis/time/kernels_by_annotation.cpp
    analysis/time/step_times.cpp
    crossrank/calls.cpp
    crossrank/channels.cpp
    crossrank/clock_fit.cpp
    crossrank/clock_offsets.cpp
    crossrank/collectives.cpp
    crossrank/matching.cpp
    crossrank/rank_digest.cpp
    crossrank/rank_relations.cpp
    crossrank/stalls.cpp
    import/archive_reader.cpp
    import/byte_source.cpp
    import/chrome/chrome_events.cpp
    import/chrome/chrome_importer.cpp
    import/companion_files.cpp
    import/discovery.cpp
    import/draft/arg_writer.cpp
    import/draft/host_work.cpp
    import/draft/omissions.cpp
    import/draft/phase_events.cpp
    import/draft/rank_splitting.cpp
    import/draft/slice_classes.cpp
    import/draft/track_table.cpp
    import/folded/folded_importer.cpp
    import/gzip_source.cpp
    import/importer.cpp
    import/index_findings.cpp
    import/input_loader.cpp
    import/input_reader.cpp
    import/input_window.cpp
    import/job_assembly.cpp
    import/job_loader.cpp
    import/json/array_stream.cpp
    import/json/chunk_pipeline.cpp
    import/json/event_borders.cpp
    import/json/event_list.cpp
    import/json/event_parser.cpp
    import/json/event_shapes.cpp
    import/json/json_check.cpp
    import/json/json_repair.cpp
    import/json/json_scan.cpp
    import/json/repair_log.cpp
    import/json/trace_cursor.cpp
    import/json/trace_reader.cpp
    import/kineto/kineto_events.cpp
    import/kineto/kineto_importer.cpp
    import/kineto/kineto_tracks.cpp
    import/kineto/kineto_types.cpp
    import/load_plan.cpp
    import/nsight/database.cpp
    import/nsight/nsight_importer.cpp
    import/otf2/otf2_importer.cpp
    import/perfetto/perfetto_clocks.cpp
    import/perfetto/perfetto_events.cpp
    import/perfetto/perfetto_importer.cpp
    import/perfetto/perfetto_sequence.cpp
    import/perfetto/perfetto_tracks.cpp
    import/pytorch/execution_trace_importer.cpp
    import/pytorch/memory_timeline_importer.cpp
    import/pytorch/operator_links.cpp
    import/rank_numbering.cpp
    import/run_detection.cpp
    import/side_file_pairing.cpp
    import/trace_checks.cpp
    import/utf16_source.cpp
    import/xplane/hlo_programs.cpp
    import/xplane/op_recorder.cpp
    import/xplane/plane_writer.cpp
    import/xplane/xplane_importer.cpp
    import/xplane/xplane_space.cpp
    import/zstd_source.cpp
    index/call_stacks.cpp
    index/coarse_picture.cpp
    index/counter_index.cpp
    index/lane.cpp
    index/lane_layout.cpp
    index/levels.cpp
    index/rank_index.cpp
    index/reclassify.cpp
    model/capture_merge.cpp
    model/execution_trace.cpp
    model/job.cpp
    model/rank.cpp
    model/rank_builder.cpp
    model/rank_links.cpp
    model/rank_source.cpp
    model/rank_split.cpp
    model/rules_file.cpp
    model/scope.cpp
    model/streams.cpp
    model/string_pool.cpp
    model/work_rules.cpp
    store/index_entry.cpp
    store/index_folder.cpp
    store/sealed_file.cpp
    summary/residency.cpp
    summary/summarise.cpp
    support/codec.cpp
    support/format.cpp
    support/intervals.cpp
    support/memory_budget.cpp
    support/number_set.cpp
    support/parallel.cpp
    support/sequence_match.cpp
    support/system.cpp
    support/text.cpp
    support/time.cpp
)
traceloom_target(traceloom_core)
target_link_libraries(traceloom_core
    PUBLIC Threads::Threads
    PRIVATE simdjson::simdjson isal::isal zstd::zstd LibArchive::LibArchive SQLite::SQLite3)
target_precompile_headers(traceloom_core PRIVATE ${TRACELOOM_STANDARD_HEADERS} <boost/container/flat_map.hpp>)

target_include_directories(traceloom_core SYSTEM PUBLIC ${Boost_INCLUDE_DIR} ${protozero_INCLUDE_DIR})
if(TARGET otf2::otf2)
    target_sources(traceloom_core PRIVATE import/otf2/otf2_definitions.cpp import/otf2/otf2_events.cpp)
    target_link_libraries(traceloom_core PUBLIC otf2::otf2)
    target_compile_definitions(traceloom_core PUBLIC TRACELOOM_HAS_OTF2)
endif()

# Makes a string literal of a file under resources.
function(traceloom_embed resource include)
    set(file ${PROJECT_SOURCE_DIR}/resources/${resource})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(READ ${file} text)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/core/model/${include} CONTENT "R\"data(@text@)data\"" @ONLY)
endfunction()
traceloom_embed(built-in-rules.json built_in_rules.inc)
traceloom_embed(producers.json producers.inc)
target_include_directories(traceloom_core PRIVATE ${PROJECT_BINARY_DIR}/generated)
