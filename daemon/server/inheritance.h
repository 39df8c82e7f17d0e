/*
 * A daemon that one job starts goes on to serve every other job, so it must not keep that job's limits, priority or
 * environment. A hard limit is someone's deliberate ceiling, and stays.
 */
#pragma once

/* Call it first. To be rid of an environment it runs the program afresh, and then does not return. */
void inheritance_shed(char **argv);
/* Logs the hard limits that remain and could make a write fail. */
void inheritance_log_remains(void);
