#include "bench/cli/studying.h"

#include <stdlib.h>

#include "bench/studies/common/document.h"

static int carry_out(const struct arguments *arguments, struct study *study, struct error *error)
{
    json_t *document;

    TRY(study->spec->plan(study, error));
    TRY(run_plan(&study->plan, error));
    TRY(study_document(study, arguments->line, &document, error));
    return deliver_results(arguments, &study->plan, document, error);
}

int run_study(const struct arguments *arguments, struct study *study, struct error *error)
{
    struct host host;

    TRY(check_output(arguments, error));
    TRY(open_host(arguments, NULL, &host, error));
    study->plan = (struct plan){&host, timeline_attach};
    study->rows = calloc(MAX_STUDY_ROWS, sizeof(*study->rows));

    int status = study->rows ? carry_out(arguments, study, error) : error_no_memory(error);
    free(study->rows);
    plan_free(&study->plan);
    study->plan.host = NULL;
    close_host(&host);
    return status;
}
