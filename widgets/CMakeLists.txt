add_library(traceloom_widgets STATIC
    analysis/analysis_page.cpp
    analysis/analysis_panel.cpp
    analysis/parameter_fields.cpp
    analysis/summary_panel.cpp
    charts/areas_picture.cpp
    charts/bar_chart.cpp
    charts/bar_chart_view.cpp
    charts/bars_picture.cpp
    charts/board.cpp
    charts/board_view.cpp
    charts/chart_picture.cpp
    charts/dots_picture.cpp
    charts/heat_picture.cpp
    charts/spread_picture.cpp
    charts/text_pictures.cpp
    details/collective_section.cpp
    details/details_page.cpp
    details/details_panel.cpp
    details/histogram.cpp
    details/operator_section.cpp
    diagnostics/diagnostics_panel.cpp
    export/export_dialog.cpp
    export/figure.cpp
    export/html_report.cpp
    export/views.cpp
    flame/flame_panel.cpp
    flame/flame_scene.cpp
    flame/flame_svg.cpp
    flame/flame_view.cpp
    kernels/kernel_charts.cpp
    kernels/kernel_panel.cpp
    operators/operator_model.cpp
    operators/operator_panel.cpp
    overlap/overlap_charts.cpp
    overlap/overlap_panel.cpp
    selection/classify_menu.cpp
    selection/coverage_note.cpp
    selection/detail_keeper.cpp
    selection/panel.cpp
    selection/query_recipe.cpp
    selection/selection.cpp
    selection/text_search.cpp
    support/controls.cpp
    support/latest_job.cpp
    support/output_file.cpp
    support/picture_view.cpp
    support/qt_text.cpp
    tables/table_model.cpp
    tables/table_view.cpp
    theme/application_style.cpp
    theme/icons.cpp
    theme/picture_text.cpp
    theme/theme.cpp
    timeline/coarse_raster.cpp
    timeline/counter_plot.cpp
    timeline/dense_painter.cpp
    timeline/key_motion.cpp
    timeline/lane_raster.cpp
    timeline/overview_strip.cpp
    timeline/timeline_figure.cpp
    timeline/timeline_geometry.cpp
    timeline/timeline_input.cpp
    timeline/timeline_links.cpp
    timeline/timeline_model.cpp
    timeline/timeline_overlay.cpp
    timeline/timeline_painter.cpp
    timeline/timeline_panel.cpp
    timeline/timeline_reveal.cpp
    timeline/timeline_rows.cpp
    timeline/timeline_ruler.cpp
    timeline/timeline_tooltip.cpp
    timeline/timeline_view.cpp
)
traceloom_target(traceloom_widgets)
qt_add_resources(resource_sources ${PROJECT_SOURCE_DIR}/resources/resources.qrc)
add_library(traceloom_resources STATIC ${resource_sources})
set_target_properties(traceloom_resources PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
set_target_properties(traceloom_widgets PROPERTIES AUTOMOC ON)
target_link_libraries(traceloom_widgets
    PUBLIC traceloom_core Qt6::Widgets
    PRIVATE traceloom_resources Qt6::Charts Qt6::Svg Qt6::Concurrent)
target_precompile_headers(traceloom_widgets PRIVATE ${TRACELOOM_STANDARD_HEADERS} ${TRACELOOM_QT_HEADERS})
