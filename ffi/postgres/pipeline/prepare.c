/* Putting a pipeline together. The library's plan is made late, as a query may stop before it needs one. */
#include "pipeline/pipeline.h"

#include "miscadmin.h"

#include "settings.h"
#include "translate/harmless.h"

void pipeline_init(Pipeline *pipeline, PlanState *node, PipelineOptions options, Source *source, Sink *sink) {
    pipeline->node = node;
    pipeline->options = options;
    pipeline->context = options.is_output ? node->ps_ExprContext : CreateExprContext(node->state);
    pipeline->context->ecxt_scantuple = source->slot;
    pipeline->projection = options.is_output ? node->ps_ProjInfo : NULL;
    pipeline->statement = join_statement(node->state);
    pipeline->statement->totals[TOTAL_NODES] += options.is_output;
    pipeline->user = GetUserId();
    pipeline->backend =
        setting_backend == HEAPSCAN_BACKEND_AUTO ? heapscan_backend_detect() : (heapscan_backend)setting_backend;
    pipeline->jit = start_late_jit(node->state, !setting_adaptive);
    pipeline->source = source;
    pipeline->sink = sink;
}

void append_stage(Pipeline *pipeline, Stage *stage) {
    Stage **end = &pipeline->stages;

    Assert(pipeline->evaluation.library == NULL && stage->methods->accepts_row != NULL);
    while (*end != NULL && !(*end)->methods->stays_last)
        end = &(*end)->next;
    stage->next = *end;
    *end = stage;
}

void attach_sink(Pipeline *pipeline, Sink *sink) {
    Assert(pipeline->evaluation.library == NULL);
    pipeline->sink = sink;
}

/*
 * Rights count only at the executor's start, but the server checks them whenever it makes an expression's state. That
 * must not fail here: not for whoever fetches from a definer's cursor, and not after a REVOKE between two fetches.
 */
static bool has_rights_still(const Pipeline *pipeline) {
    return GetUserId() == pipeline->user && !has_denied_call(pipeline->expressions);
}

static List *all_expressions(const Pipeline *pipeline) {
    const Stage *sink = &pipeline->sink->stage;
    List *expressions = list_make1(sink->methods->expressions(sink, pipeline));

    for (const Stage *stage = pipeline->stages; stage != NULL; stage = stage->next)
        expressions = lappend(expressions, stage->methods->expressions(stage, pipeline));
    return expressions;
}

static void prepare_stage(Pipeline *pipeline, Stage *stage, Translator *translator) {
    int constant_count = list_length(translator->constants);
    bool read_varlenas = translator->reads_varlenas;

    Assert(stage->state == STAGE_UNPREPARED);
    translator->boldest_call = pipeline->has_row_quals ? CALL_HARMLESS : CALL_TRIED;
    stage->state = stage->methods->prepare(stage, pipeline, translator, &pipeline->use) ? STAGE_READY : STAGE_IDLE;
    if (stage->state == STAGE_READY)
        return;
    forget_constants(translator, constant_count);
    translator->reads_varlenas = read_varlenas;
}

static void make_library(Pipeline *pipeline) {
    Evaluation *evaluation = &pipeline->evaluation;
    Translator translator =
        start_translation(pipeline->source->columns, pipeline->expressions, pipeline->options.settings_hold);

    for (Stage *stage = pipeline->stages; stage != NULL; stage = stage->next)
        prepare_stage(pipeline, stage, &translator);
    prepare_stage(pipeline, &pipeline->sink->stage, &translator);
    pipeline->source->methods->prepare(pipeline, translator.plan, &pipeline->use);
    pipeline->reads_varlenas = translator.reads_varlenas;

    size_t size = heapscan_scan_size(translator.plan);

    CALL(heapscan_scan_init, palloc(size), size, translator.plan, pipeline->backend, &evaluation->library);
    CALL(heapscan_scan_hand_back_undecided, evaluation->library);
    CALL(heapscan_scan_set_work_limit, evaluation->library, WORK_PER_CALL);
    start_host_calls(evaluation, translator.host_calls);
    evaluation->counts = pipeline->counts;
    evaluation->scratch = pipeline->context->ecxt_per_tuple_memory;
    constants_init(&pipeline->constants, translator.constants, pipeline->options.fixed_parameters, evaluation->library,
                   pipeline->node);
}

bool prepare_pipeline(Pipeline *pipeline) {
    if (pipeline->evaluation.library != NULL)
        return true;

    EState *estate = pipeline->node->state;
    MemoryContext caller = MemoryContextSwitchTo(estate->es_query_cxt);

    if (pipeline->expressions == NIL)
        pipeline->expressions = all_expressions(pipeline);
    if (has_rights_still(pipeline)) {
        int jit_flags = suspend_jit(estate);

        make_library(pipeline);
        estate->es_jit_flags = jit_flags;
    }
    MemoryContextSwitchTo(caller);
    return pipeline->evaluation.library != NULL;
}
