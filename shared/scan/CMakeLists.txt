pkg_check_modules(ARCHIVE REQUIRED libarchive)
pkg_check_modules(PLIST REQUIRED IMPORTED_TARGET libplist-2.0)

objcd_component(objcd_scanner NEEDS objcd_pack objcd_system PkgConfig::PLIST ${CMAKE_DL_LIBS})
if(PLIST_VERSION VERSION_GREATER_EQUAL 2.3)
    target_compile_definitions(objcd_scanner PRIVATE PLIST_TELLS_FORMAT)
endif()
# unpack.c loads libarchive itself, and only for an archive.
target_include_directories(objcd_scanner PRIVATE ${ARCHIVE_INCLUDE_DIRS})
