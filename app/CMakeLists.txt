add_library(traceloom_app STATIC
    cli/arguments.cpp
    cli/export_command.cpp
    cli/help.cpp
    cli/index_command.cpp
    cli/job_request.cpp
    cli/launcher.cpp
    cli/program.cpp
    cli/report_command.cpp
    cli/stacks_command.cpp
    cli/terminal.cpp
    cli/window_command.cpp
    data_folder.cpp
    help/help_windows.cpp
    help/manual_page.cpp
    storage/rule_book.cpp
    storage/saved_view.cpp
    storage/settings.cpp
    window/job_opener.cpp
    window/key_sheet.cpp
    window/limits_dialog.cpp
    window/main_window.cpp
    window/main_window_dialogs.cpp
    window/menus.cpp
    window/number_picker.cpp
    window/questions.cpp
    window/run_comparison.cpp
    window/selection_bar.cpp
    window/status_area.cpp
    window/view_history.cpp
    window/welcome_page.cpp
    window/workspace.cpp
)
traceloom_target(traceloom_app)
set_target_properties(traceloom_app PROPERTIES AUTOMOC ON)
target_link_libraries(traceloom_app PUBLIC traceloom_widgets)
target_precompile_headers(traceloom_app PRIVATE ${TRACELOOM_STANDARD_HEADERS} ${TRACELOOM_QT_HEADERS})

configure_file(build_info.h.in ${PROJECT_BINARY_DIR}/generated/app/build_info.h)
target_include_directories(traceloom_app PUBLIC ${PROJECT_BINARY_DIR}/generated)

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
