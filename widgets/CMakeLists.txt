add_library(traceloom_widgets STATIC)
traceloom_layers(traceloom_widgets
    support theme controls selection tables charts figures
    details operators diagnostics flame kernels overlap timeline analysis memory query slices reports)
traceloom_target(traceloom_widgets)
qt_add_resources(resource_sources ${PROJECT_SOURCE_DIR}/resources/resources.qrc)
add_library(traceloom_resources STATIC ${resource_sources})
set_target_properties(traceloom_resources PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
set_target_properties(traceloom_widgets PROPERTIES AUTOMOC ON)
target_link_libraries(traceloom_widgets
    PUBLIC traceloom_core Qt6::Widgets
    PRIVATE traceloom_resources Qt6::Charts Qt6::Svg Qt6::Concurrent)
target_precompile_headers(traceloom_widgets PRIVATE ${TRACELOOM_STANDARD_HEADERS} ${TRACELOOM_QT_HEADERS})
