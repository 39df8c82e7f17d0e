/* Serves `check_app`. Its worlds are private to one worker, so they are neither listed nor stored. */
#include "check_app.h"
#include "handlers.h"
#include "reads.h"
#include "sources.h"

static int run_check(Job *job)
{
    CheckApp check = {.arena = &job->arena,
                      .scan = source_scan(job),
                      .pack = source_pack(job->arguments),
                      .memory_limit = job->server->quotas->limit[QUOTA_REPORT_BYTES]};
    Value result;
    int r = check_app_run(&check, &result, &job->error);
    if (r < 0)
        return read_name_memory_limit(job, r);
    spool_pack(&job->result, result);
    return read_check_reply(&job->result, 0, "check it with objcctl, which needs no reply", &job->error);
}

int serve_check_app(Request *request)
{
    static const JobSteps steps = {.begin = read_begin, .run = run_check};
    int r = source_check_base(request);
    if (r == 0)
        r = source_check(request);
    if (r < 0)
        return r;
    Job *job;
    r = request_make_job(request, sizeof *job, &job);
    if (r == 0)
        job_queue(&request->server->lanes, job, LANE_SCANS, &steps);
    return r;
}
