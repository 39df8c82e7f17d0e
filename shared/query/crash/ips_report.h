/* Reads the JSON of an .ips report, which systems since iOS 15 and macOS 12 write. */
#pragma once

#include "json.h"
#include "text_report.h"

/* Takes a report's first line or its body. Returns false, having done nothing, for any other JSON. */
bool ips_report_read(TextReader *reader, const JsonDocument *document);
