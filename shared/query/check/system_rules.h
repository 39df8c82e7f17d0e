/* The parts of other rules that judge an app against its system. Each rule's own file calls its part. */
#pragma once

#include "finding.h"
#include "linkage.h"

/*
 * Whether an image is a part of Swift's runtime that the app carries for an older OS, and that this real OS has itself.
 * dyld would take the system's there, so the app's is not judged against it.
 */
bool system_has_own_copy(const Inspection *inspection, const Image *image);

/* duplicate-class: one of the world's classes has the name of one of the system's. */
void system_check_class_name(const Inspection *inspection, const Class *cls);
/* newer-os: an image links one of the system's libraries or classes strongly, and it is newer than the minimum OS. */
int system_check_versions(const Inspection *inspection, const Image *image);
/* missing-library: a real OS lacks a library that the inspected images link. */
void system_check_libraries(const Inspection *inspection);
/* missing-symbol: a real OS's library lacks what an image imports from it. */
void system_check_imports(const Inspection *inspection, const Image *importer, const Imports *imports);
