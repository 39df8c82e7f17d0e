/*
 * The report's page without its data. The build makes it from the files in page/, with embed.cmake. The data goes
 * between the two halves as JSON, inside a script element that the browser does not run.
 */
#pragma once

extern const char PAGE_BEFORE_DATA[], PAGE_AFTER_DATA[];
