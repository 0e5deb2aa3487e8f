add_library(traceloom_app STATIC)
traceloom_layers(traceloom_app settings remote help dialogs workspace palette window cli)
traceloom_target(traceloom_app)
set_target_properties(traceloom_app PROPERTIES AUTOMOC ON)
target_link_libraries(traceloom_app PUBLIC traceloom_widgets)
target_precompile_headers(traceloom_app PRIVATE ${TRACELOOM_STANDARD_HEADERS} ${TRACELOOM_QT_HEADERS})

configure_file(build_info.h.in ${PROJECT_BINARY_DIR}/generated/build_info.h)

add_executable(traceloom MACOSX_BUNDLE main.cpp)
traceloom_target(traceloom)
target_link_libraries(traceloom PRIVATE traceloom_app)
set_target_properties(traceloom PROPERTIES
    MACOSX_BUNDLE_INFO_PLIST ${PROJECT_SOURCE_DIR}/packaging/macos/Info.plist.in
    MACOSX_BUNDLE_BUNDLE_VERSION ${PROJECT_VERSION})

install(TARGETS traceloom BUNDLE DESTINATION .)
traceloom_data(. ${PROJECT_SOURCE_DIR}/resources simulated-sample/*)
install(PROGRAMS ${PROJECT_SOURCE_DIR}/resources/index-job.sbatch DESTINATION ${TRACELOOM_DATA_FOLDER})
traceloom_data(manual ${PROJECT_SOURCE_DIR} README.md LICENSE docs/*.md docs/images/*.png)
