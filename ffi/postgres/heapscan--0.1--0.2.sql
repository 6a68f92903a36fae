\echo Install this with CREATE EXTENSION heapscan, or ALTER EXTENSION heapscan UPDATE. \quit

CREATE FUNCTION heapscan_statistics(
    OUT userid oid, OUT dbid oid, OUT queryid int8, OUT query text, OUT node text, OUT relation text, OUT reason text,
    OUT calls int8, OUT nodes_batched int8, OUT rows_batched int8, OUT rows_not_batched int8, OUT rows_handed_back int8)
RETURNS SETOF record PARALLEL RESTRICTED AS 'MODULE_PATHNAME' LANGUAGE c;

CREATE VIEW heapscan_queries AS
    SELECT userid, dbid, queryid, query, calls, nodes_batched, rows_batched, rows_not_batched, rows_handed_back
    FROM heapscan_statistics() WHERE reason IS NULL;

CREATE VIEW heapscan_reasons AS
    SELECT userid, dbid, queryid, query, node, relation, reason, calls AS plans
    FROM heapscan_statistics() WHERE reason IS NOT NULL;

GRANT SELECT ON heapscan_queries, heapscan_reasons TO PUBLIC;

CREATE FUNCTION heapscan_reset_statistics() RETURNS void AS 'MODULE_PATHNAME' LANGUAGE c;
REVOKE ALL ON FUNCTION heapscan_reset_statistics() FROM PUBLIC;

CREATE FUNCTION heapscan_compare(
    query text, runs int DEFAULT 3,
    OUT ratio numeric, OUT stock_ms numeric, OUT heapscan_ms numeric, OUT rows int8, OUT answers text,
    OUT left_to_server text)
STRICT AS 'MODULE_PATHNAME' LANGUAGE c;

COMMENT ON VIEW heapscan_queries IS 'nodes and rows that were batched, by query';
COMMENT ON VIEW heapscan_reasons IS 'why nodes were left to the server, by query';
COMMENT ON FUNCTION heapscan_compare(text, int) IS 'runs a SELECT with heapscan off and on, and compares times and answers';
COMMENT ON EXTENSION heapscan IS 'views and a trial for batched queries, and a trigger that keeps updates HOT';

-- Making the functions has loaded the library, so this session alone would seem to prove that it is on.
DO $$ BEGIN
    IF NOT EXISTS (
        SELECT FROM pg_catalog.pg_settings
        WHERE name ~ 'preload_libraries$' AND setting ~ '\mheapscan\M' AND source NOT IN ('session', 'client')
        UNION ALL
        SELECT FROM pg_catalog.pg_db_role_setting, pg_catalog.unnest(setconfig) setting
        WHERE setting ~ '^\w+_preload_libraries=.*\mheapscan\M' AND setrole = 0
          AND setdatabase IN (0, (SELECT oid FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database())))
    THEN
        RAISE WARNING 'heapscan is not preloaded, so the next session will batch nothing'
            USING HINT = 'Add heapscan to shared_preload_libraries in postgresql.conf, and restart the server.';
    END IF;
END $$;
