#include "translate/arguments.h"

#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

static bool translate_argument(Translator *translator, Expr *source, Argument *argument) {
    heapscan_type carrier = glue_carrier(exprType((Node *)source));

    get_typlenbyval(exprType((Node *)source), &argument->length, &argument->by_value);
    argument->column = mapped_column(&translator->columns, source);
    if (argument->column >= 0)
        return translate_expr(translator, source, HEAPSCAN_TYPE_OTHER, &argument->node);
    if (is_runtime_constant(translator, source)) {
        if (!ADD(parameter, HEAPSCAN_TYPE_OTHER, &argument->node))
            return false;
        argument->constant = add_runtime_constant(translator, source, argument->node);
        return true;
    }
    argument->computed = palloc(HEAPSCAN_BATCH_ROWS * sizeof(Datum));
    return carrier != HEAPSCAN_TYPE_OTHER && translate_expr(translator, source, carrier, &argument->node);
}

/* As keys, 0 equals -0, 1.0 equals 1.00, and a char(n) has no trailing spaces. */
static bool translate_image(Translator *translator, Expr *source, const Argument *argument, heapscan_expr *image,
                            heapscan_type *type) {
    if (argument->column >= 0) {
        *type = glue_image_type(argument->length, argument->by_value);
        return *type != HEAPSCAN_TYPE_OTHER && ADD(column, argument->column, *type, image);
    }
    *type = glue_carrier(exprType((Node *)source));
    *image = argument->node;
    if (*type != HEAPSCAN_TYPE_BPCHAR && *type != HEAPSCAN_TYPE_JSONB && *type != HEAPSCAN_TYPE_INTERVAL)
        return *type != HEAPSCAN_TYPE_FLOAT4 && *type != HEAPSCAN_TYPE_FLOAT8 && *type != HEAPSCAN_TYPE_NUMERIC;
    *type = HEAPSCAN_TYPE_BYTEA;
    return ADD(call, HEAPSCAN_SCALAR_TO_BYTEA, &argument->node, 1, image);
}

static int translate_images(Translator *translator, List *sources, Arguments *arguments) {
    int count = 0;

    arguments->images = palloc(arguments->count * sizeof(heapscan_expr));
    arguments->image_types = palloc(arguments->count * sizeof(heapscan_type));
    for (int i = 0; i < arguments->count; i++) {
        if (arguments->each[i].constant != NULL)
            continue;
        if (!translate_image(translator, list_nth(sources, i), &arguments->each[i], &arguments->images[count],
                             &arguments->image_types[count]))
            return 0;
        count++;
    }
    return count;
}

Arguments *translate_arguments(Translator *translator, List *sources, bool with_images) {
    Arguments *arguments = palloc0(offsetof(Arguments, each) + list_length(sources) * sizeof(Argument));

    arguments->count = list_length(sources);
    for (int i = 0; i < arguments->count; i++) {
        if (!translate_argument(translator, list_nth(sources, i), &arguments->each[i]))
            return NULL;
        arguments->are_computed |= arguments->each[i].computed != NULL;
    }
    arguments->image_count = with_images ? translate_images(translator, sources, arguments) : 0;
    return arguments;
}
