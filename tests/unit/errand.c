/* shared/base/errand: each errand runs once, whichever thread gets to it. */
#include "unit.h"

#include "errand.h"

static void count(void *counter)
{
    ++*(int *)counter;
}

/* Row 0 has no second thread. */
TEST_EACH(every_errand_runs_exactly_once, 2)
{
    if (row)
        errands_enable();
    int counters[3] = {0};
    for (int round = 1; round <= 2000; round++) {
        Errand errands[3];
        for (int i = 0; i < 3; i++) {
            errands[i] = (Errand){count, &counters[i]};
            errand_start(&errands[i]);
        }
        for (int i = 0; i < 3; i++) {
            errand_finish(&errands[i]);
            errand_finish(&errands[i]);
        }
    }
    for (int i = 0; i < 3; i++)
        ck_assert_int_eq(counters[i], 2000);
}
