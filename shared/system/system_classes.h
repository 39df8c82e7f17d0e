/* The tables in system_classes/, built into the program. */
#pragma once

#include "text.h"

/* Every platform but macOS gets iOS's. */
Bytes system_classes_for(const char *platform);
