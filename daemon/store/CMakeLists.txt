pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3)
objcd_component(objcd_store NEEDS objcd_proto)
target_link_libraries(objcd_store PRIVATE PkgConfig::SQLITE Threads::Threads)
