/* Whose minimum OS an image must work on. */
#pragma once

#include "rule.h"

/*
 * The executable, as a rule; the image itself where there is none. A plug-in that is built for a newer OS than its host
 * is opened only there, as a test bundle is by Xcode's runner. So it stands for itself and for the libraries it brings.
 */
const Image *minimum_os_setter(const Inspection *inspection, const Image *image);
