/* Loading the module: its settings, its plan nodes and its hooks. */
#include "glue/glue.h"

#include "fmgr.h"
#include "utils/guc.h"
#include "utils/plancache.h"

#include "nodes/hooks.h"
#include "nodes/methods.h"
#include "operation/statistics.h"
#include "planner/hooks.h"
#include "settings.h"

#ifdef PG_MODULE_MAGIC_EXT
PG_MODULE_MAGIC_EXT(.name = "heapscan", .version = RELEASE);
#else
PG_MODULE_MAGIC;
#endif

/* Where even a query with no qual to batch breaks even; docs/performance.md has the measurement. */
#define DEFAULT_MIN_PAGES 16

bool setting_enabled = true;
int setting_min_pages = DEFAULT_MIN_PAGES;
bool setting_adaptive = true;
int setting_backend = HEAPSCAN_BACKEND_AUTO;
bool setting_report_choices = false;
static char *setting_version;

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
                             PGC_USERSET, GUC_EXPLAIN, NULL, NULL, NULL);
    DefineCustomIntVariable("heapscan.min_pages", "Scans of fewer pages than this are left to the server.",
                            "0 batches every scan that can be batched.", &setting_min_pages, DEFAULT_MIN_PAGES, 0,
                            INT_MAX, PGC_USERSET, GUC_EXPLAIN, NULL, NULL, NULL);
    DefineCustomBoolVariable("heapscan.adaptive", "Leaves rows to the server wherever batching them may not pay.",
                             "Off runs every row through the kernels, which is for tests.", &setting_adaptive, true,
                             PGC_USERSET, GUC_EXPLAIN, NULL, NULL, NULL);
    DefineCustomEnumVariable("heapscan.backend", "The instruction set that the kernels use.", NULL, &setting_backend,
                             HEAPSCAN_BACKEND_AUTO, available_backends(), PGC_USERSET, 0, NULL, NULL, NULL);
    DefineCustomBoolVariable("heapscan.report_choices",
                             "Says in a notice whether each scan is batched, and if not why.", NULL,
                             &setting_report_choices, false, PGC_USERSET, 0, NULL, NULL, NULL);
    DefineCustomStringVariable("heapscan.version", "The version of the library that this session has loaded.", NULL,
                               &setting_version, RELEASE, PGC_INTERNAL, GUC_DISALLOW_IN_FILE, NULL, NULL, NULL);
    MarkGUCPrefixReserved("heapscan");

    RegisterCustomScanMethods(&scan_plan_methods);
    RegisterCustomScanMethods(&index_scan_plan_methods);
    RegisterCustomScanMethods(&join_plan_methods);
    RegisterCustomScanMethods(&aggregate_plan_methods);
    RegisterCustomScanMethods(&unnest_plan_methods);
    install_statistics();
    install_executor_hooks();
    install_planner_hooks();
    /* After a LOAD, what the session has already prepared is batched too. */
    ResetPlanCache();
}
