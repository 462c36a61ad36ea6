include(GNUInstallDirs)

set(pages ${PROJECT_BINARY_DIR}/man)
add_custom_command(OUTPUT ${pages}/gpuinfo.1 DEPENDS gpuinfo VERBATIM
  COMMAND ${CMAKE_COMMAND} -E make_directory ${pages}
  COMMAND gpuinfo --internal-manual ${pages})
add_custom_target(manual ALL DEPENDS ${pages}/gpuinfo.1)

set(data ${CMAKE_INSTALL_DATADIR})
set(GPUINFO_ZSH_FOLDER ${data}/zsh/site-functions CACHE STRING "Where zsh completions go")
install(TARGETS gpuinfo)
# Written again here, so that installing works after building the binary alone.
install(CODE "file(MAKE_DIRECTORY \"${pages}\")
  execute_process(COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR}
                          \"$<TARGET_FILE:gpuinfo>\" --internal-manual \"${pages}\"
                  COMMAND_ERROR_IS_FATAL ANY)")
install(DIRECTORY ${pages}/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completions/gpuinfo.bash RENAME gpuinfo DESTINATION ${data}/bash-completion/completions)
install(FILES completions/_gpuinfo DESTINATION ${GPUINFO_ZSH_FOLDER})
install(FILES completions/gpuinfo.fish DESTINATION ${data}/fish/vendor_completions.d)
install(FILES src/report/report.schema.json DESTINATION ${data}/gpuinfo)
install(DIRECTORY packaging/hooks/ DESTINATION ${data}/gpuinfo USE_SOURCE_PERMISSIONS)
install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
