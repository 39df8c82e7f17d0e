objcd_component(objcd_system NEEDS objcd_base EXCEPT builtin/main.c)

# The built-in system. Its tables become system files during the build, so that a program has nothing to parse. A
# cross build cannot run the program that makes them, and needs one from a native build.
set(OBJCD_MAKE_SYSTEM "" CACHE FILEPATH "objcd-make-system from a native build, for a cross build")
if(OBJCD_MAKE_SYSTEM)
    set(make_system ${OBJCD_MAKE_SYSTEM})
else()
    add_executable(objcd-make-system builtin/main.c system_builder.c system_layout.c system_tables.c system_writer.c)
    target_include_directories(objcd-make-system PRIVATE .)
    target_link_libraries(objcd-make-system PRIVATE objcd_base)
    set_target_properties(objcd-make-system PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    set(make_system objcd-make-system)
endif()

foreach(platform ios macos)
    set(table ${CMAKE_CURRENT_SOURCE_DIR}/builtin/${platform}.txt)
    set(file ${CMAKE_CURRENT_BINARY_DIR}/${platform}.system)
    add_custom_command(OUTPUT ${file} COMMAND ${make_system} ${table} ${file} DEPENDS ${make_system} ${table})
    list(APPEND system_files ${file})
endforeach()

target_sources(objcd_system PRIVATE ${system_files})
set_source_files_properties(builtin.c PROPERTIES
    COMPILE_DEFINITIONS BUILTIN_FOLDER="${CMAKE_CURRENT_BINARY_DIR}" OBJECT_DEPENDS "${system_files}")
