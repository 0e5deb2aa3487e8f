add_library(traceloom_core STATIC
    analysis/activity.cpp
    analysis/analysis.cpp
    analysis/class_times.cpp
    analysis/comm_comp_overlap.cpp
    analysis/diagnostics.cpp
    analysis/flame_graph.cpp
    analysis/highlight.cpp
    analysis/highlight_queries.cpp
    analysis/idle_gap.cpp
    analysis/kernel_breakdown.cpp
    analysis/kernel_groups.cpp
    analysis/kernel_stats.cpp
    analysis/kernel_type_breakdown.cpp
    analysis/overlap_breakdown.cpp
    analysis/overview.cpp
    analysis/registry.cpp
    analysis/slice_facts.cpp
    analysis/slice_stats.cpp
    analysis/slice_totals.cpp
    analysis/table_writer.cpp
    analysis/temporal_breakdown.cpp
    import/archive_reader.cpp
    import/byte_source.cpp
    import/clock_check.cpp
    import/discovery.cpp
    import/gzip_source.cpp
    import/importer.cpp
    import/input_window.cpp
    import/job_assembly.cpp
    import/job_loader.cpp
    import/json/event_borders.cpp
    import/json/event_parser.cpp
    import/json/json_check.cpp
    import/json/json_repair.cpp
    import/json/json_scan.cpp
    import/json/repair_log.cpp
    import/json/trace_reader.cpp
    import/kineto/kineto_events.cpp
    import/kineto/kineto_importer.cpp
    import/kineto/kineto_tracks.cpp
    import/kineto/kineto_types.cpp
    import/rank_numbering.cpp
    import/run_detection.cpp
    import/trace_checks.cpp
    import/utf16_source.cpp
    import/zstd_source.cpp
    index/call_stacks.cpp
    index/counter_index.cpp
    index/lane.cpp
    index/lane_layout.cpp
    index/rank_index.cpp
    index/reclassify.cpp
    model/capture_merge.cpp
    model/job.cpp
    model/rank.cpp
    model/rank_builder.cpp
    model/rank_links.cpp
    model/rules_file.cpp
    model/scope.cpp
    model/string_pool.cpp
    model/work_rules.cpp
    support/format.cpp
    support/number_set.cpp
    support/parallel.cpp
    support/text.cpp
    support/time.cpp
)
traceloom_target(traceloom_core)
target_link_libraries(traceloom_core
    PUBLIC Boost::headers Threads::Threads
    PRIVATE simdjson::simdjson isal::isal zstd::zstd LibArchive::LibArchive)
target_precompile_headers(traceloom_core PRIVATE ${TRACELOOM_STANDARD_HEADERS} <boost/container/flat_map.hpp>)

set(rules_file ${PROJECT_SOURCE_DIR}/resources/built-in-rules.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${rules_file})
file(READ ${rules_file} rules_text)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/core/model/built_in_rules.inc
    CONTENT "R\"rules(@rules_text@)rules\"" @ONLY)
target_include_directories(traceloom_core PRIVATE ${PROJECT_BINARY_DIR}/generated)
