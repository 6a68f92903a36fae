\echo Install this with CREATE EXTENSION heapscan. \quit

CREATE FUNCTION heapscan_keep_unchanged() RETURNS trigger AS 'MODULE_PATHNAME' LANGUAGE c;

COMMENT ON FUNCTION heapscan_keep_unchanged() IS
    'BEFORE UPDATE row trigger: keeps the stored form of each value that is written back unchanged';
