#include "translate/columns.h"

#include "nodes/nodeFuncs.h"

bool is_column(Expr *expression) {
    const Var *variable = (Var *)without_relabeling(expression);

    return IsA(variable, Var) && variable->varattno > 0;
}

int mapped_column(const ColumnMap *map, Expr *expression) {
    const Var *variable = (Var *)without_relabeling(expression);

    if (!is_column(expression))
        return -1;
    return variable->varno == map->whole_side ? variable->varattno - 1 : place_of_column(&map->index, variable);
}

static bool add_columns(Node *node, void *context) {
    ColumnMap *map = context;

    if (node == NULL)
        return false;
    if (IsA(node, Var) && is_column((Expr *)node) && mapped_column(map, (Expr *)node) < 0) {
        note_column(&map->index, (Var *)node, list_length(map->variables));
        map->variables = lappend(map->variables, node);
    }
    return expression_tree_walker(node, add_columns, map);
}

ColumnMap map_columns_of(void *expressions) {
    ColumnMap map = {0};
    ListCell *cell;

    add_columns(expressions, &map);
    map.descriptor = CreateTemplateTupleDesc(list_length(map.variables));
    foreach (cell, map.variables) {
        const Var *column = lfirst(cell);

        TupleDescInitEntry(map.descriptor, foreach_current_index(cell) + 1, NULL, column->vartype, column->vartypmod,
                           0);
    }
    return map;
}

Bitmapset *mapped_columns(const ColumnMap *map, void *expressions) {
    ColumnMap read = {0};
    Bitmapset *columns = NULL;
    ListCell *cell;

    add_columns(expressions, &read);
    foreach (cell, read.variables)
        if (mapped_column(map, lfirst(cell)) >= 0)
            columns = bms_add_member(columns, mapped_column(map, lfirst(cell)));
    return columns;
}
