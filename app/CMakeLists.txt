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
    storage/rule_book.cpp
    storage/saved_view.cpp
    storage/settings.cpp
    window/job_opener.cpp
    window/key_sheet.cpp
    window/limits_dialog.cpp
    window/main_window.cpp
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

# The program finds the sample from its own place, in the build tree as in an installation.
set(data_folder ${CMAKE_INSTALL_DATADIR}/traceloom)
file(RELATIVE_PATH data_from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/traceloom)
configure_file(build_info.h.in ${PROJECT_BINARY_DIR}/generated/app/build_info.h)
target_include_directories(traceloom_app PUBLIC ${PROJECT_BINARY_DIR}/generated)
file(COPY ${PROJECT_SOURCE_DIR}/resources/simulated-sample
    DESTINATION ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${data_from_program})

add_executable(traceloom main.cpp)
traceloom_target(traceloom)
target_link_libraries(traceloom PRIVATE traceloom_app)

install(TARGETS traceloom)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/resources/simulated-sample DESTINATION ${data_folder})
