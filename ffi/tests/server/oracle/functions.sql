-- STABLE, so that they run under the snapshot of the query or cursor that calls them.
CREATE FUNCTION check_visibility(regclass) RETURNS json AS 'heapscan_oracle' LANGUAGE c STABLE STRICT;
CREATE FUNCTION check_deforming(regclass, seed int) RETURNS json AS 'heapscan_oracle' LANGUAGE c STABLE STRICT;
CREATE FUNCTION check_comparison(regclass, "column" int, regoperator, constant "any", constant_first bool)
    RETURNS json AS 'heapscan_oracle' LANGUAGE c STABLE STRICT;
CREATE FUNCTION rewritten_pages(regclass) RETURNS bytea AS 'heapscan_oracle' LANGUAGE c STABLE STRICT;
CREATE FUNCTION check_chains(regclass) RETURNS json AS 'heapscan_oracle' LANGUAGE c STABLE STRICT;
CREATE FUNCTION check_bitmaps(seed int) RETURNS json AS 'heapscan_oracle' LANGUAGE c STABLE STRICT;
CREATE FUNCTION bitmap_scan(index regclass, below int, exact_pages int)
    RETURNS json AS 'heapscan_oracle' LANGUAGE c STABLE STRICT;
CREATE FUNCTION interrupt_bitmap(call text, cancels bool) RETURNS bool AS 'heapscan_oracle' LANGUAGE c STRICT;
