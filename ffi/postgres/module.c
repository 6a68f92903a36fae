/* Loading the module: its settings, its plan nodes and its hooks. */
#include "glue/glue.h"

#include "fmgr.h"
#include "utils/guc.h"
#include "utils/plancache.h"

#include "aggregate/aggregate.h"
#include "planner/planner.h"
#include "scan/scan.h"
#include "settings.h"

PG_MODULE_MAGIC;

/* Where even a query with no qual to batch breaks even; docs/performance.md has the measurement. */
#define DEFAULT_MIN_PAGES 16

bool setting_enabled = true;
int setting_min_pages = DEFAULT_MIN_PAGES;
int setting_backend = HEAPSCAN_BACKEND_AUTO;
bool setting_report_choices = false;

/* Prepared statements follow the settings, so that turning the extension off takes effect at once. */
static void assign_enabled(bool value, void *extra pg_attribute_unused()) {
    if (value != setting_enabled)
        ResetPlanCache();
}

static void assign_min_pages(int value, void *extra pg_attribute_unused()) {
    if (value != setting_min_pages)
        ResetPlanCache();
}

/* Only what this CPU has, so that a wrong choice is refused when it is made. */
static const struct config_enum_entry *available_backends(void) {
    static struct config_enum_entry entries[4];
    heapscan_backend backends[] = {HEAPSCAN_BACKEND_AUTO, HEAPSCAN_BACKEND_PORTABLE, heapscan_backend_detect()};

    for (int i = 0; i < (backends[2] == HEAPSCAN_BACKEND_PORTABLE ? 2 : 3); i++)
        entries[i] = (struct config_enum_entry){heapscan_backend_name(backends[i]), backends[i], false};
    return entries;
}

PGDLLEXPORT void _PG_init(void);

void _PG_init(void) {
    DefineCustomBoolVariable("heapscan.enabled", "Scans tables a page at a time.", NULL, &setting_enabled, true,
                             PGC_USERSET, GUC_EXPLAIN, NULL, assign_enabled, NULL);
    DefineCustomIntVariable("heapscan.min_pages", "Scans of fewer pages than this are left to the server.",
                            "0 batches every scan that can be batched.", &setting_min_pages, DEFAULT_MIN_PAGES, 0,
                            INT_MAX, PGC_USERSET, GUC_EXPLAIN, NULL, assign_min_pages, NULL);
    DefineCustomEnumVariable("heapscan.backend", "The instruction set that the kernels use.", NULL, &setting_backend,
                             HEAPSCAN_BACKEND_AUTO, available_backends(), PGC_USERSET, 0, NULL, NULL, NULL);
    DefineCustomBoolVariable("heapscan.report_choices",
                             "Says in a notice whether each scan is batched, and if not why.", NULL,
                             &setting_report_choices, false, PGC_USERSET, 0, NULL, NULL, NULL);
    MarkGUCPrefixReserved("heapscan");

    RegisterCustomScanMethods(&scan_plan_methods);
    RegisterCustomScanMethods(&aggregate_plan_methods);
    install_planner_hook();
    install_offset_hook();
    /* After a LOAD, what the session has already prepared is batched too. */
    ResetPlanCache();
}
