-- Tables for the group worst_cases: inputs on which batching could do work that the server's scan never does.
-- It runs in the session that times them, for the sake of the temporary table.
SET client_min_messages = warning;

-- Wide rows, of which a join, a qual or a sort reads one column.
SELECT format('CREATE TABLE texts_100 AS SELECT g AS id, %s FROM generate_series(1, 60000) g',
              string_agg(format('(g + %s)::text AS c%1$s', i), ', '))
FROM generate_series(1, 100) i \gexec
SELECT format('CREATE TABLE sparse_1600 AS SELECT g AS id, %s FROM generate_series(1, 8000) g',
              string_agg(format('nullif((g + %s) %% 3, 0)::int2 AS c%1$s', i), ', '))
FROM generate_series(1, 1599) i \gexec
CREATE TABLE few_keys AS SELECT g * 1000 AS id FROM generate_series(1, 4) g;

-- Long values: compressed in their row, plain in their row, and out of line.
CREATE TABLE compressed AS SELECT g AS id, repeat(md5(g::text), 500) AS body FROM generate_series(1, 100000) g;
CREATE TABLE some_compressed AS TABLE compressed LIMIT 10000;
CREATE TABLE long_texts AS SELECT g AS id, repeat(md5(g::text), 55) AS body FROM generate_series(1, 40000) g;
CREATE TABLE out_of_line (id int, body text);
ALTER TABLE out_of_line ALTER body SET STORAGE external;
INSERT INTO out_of_line SELECT g, repeat(md5(g::text), 70) FROM generate_series(1, 10000) g;
CREATE TABLE repetitive AS SELECT repeat('aaaaaaacb', 333) AS body FROM generate_series(1, 3000);
CREATE TABLE long_numerics AS SELECT (repeat('7', 60) || g)::numeric / 3 AS n FROM generate_series(1, 200000) g;

-- Scans that start often and stop at once.
CREATE TABLE outers AS
SELECT g AS id, g % 3 AS k, array(SELECT (x * 7919 + g) % 1000 FROM generate_series(1, 200) x) || 1 AS ks
FROM generate_series(1, 5000) g;
CREATE TABLE items AS
SELECT g AS id, g % 100 AS k, md5(g::text) AS s, g / 7.0 AS n, now() AS at FROM generate_series(1, 200000) g;
CREATE FUNCTION first_of(x int) RETURNS int LANGUAGE plpgsql
AS 'DECLARE r int; BEGIN SELECT id INTO r FROM items WHERE k >= x; RETURN r; END';
CREATE FUNCTION fetch_singly() RETURNS int8 LANGUAGE plpgsql AS $$
DECLARE c NO SCROLL CURSOR FOR SELECT id FROM items WHERE at > now() - interval '1 year' AND k < 20; r int; total int8 := 0;
BEGIN OPEN c; LOOP FETCH c INTO r; EXIT WHEN NOT FOUND; total := total + r; END LOOP; CLOSE c; RETURN total; END $$;
CREATE TABLE long_list (items text[]);
ALTER TABLE long_list ALTER items SET STORAGE external;
INSERT INTO long_list SELECT array(SELECT md5(g::text) FROM generate_series(1, 500000) g);

CREATE FUNCTION users_hash(int) RETURNS int IMMUTABLE PARALLEL SAFE LANGUAGE internal AS 'hashint4';

-- A function that changes a setting of ours for each call.
CREATE TABLE keyed (id int PRIMARY KEY, v int);
INSERT INTO keyed SELECT g, g FROM generate_series(1, 1000) g;
CREATE FUNCTION without_batches(x int) RETURNS int LANGUAGE plpgsql SET heapscan.enabled = off
AS 'BEGIN RETURN (SELECT a.v FROM keyed a JOIN keyed b ON b.id = a.v WHERE a.id = x) + first_of(x % 3); END';

-- Rows whose transactions must be looked up. Each is loaded anew before each run.
CREATE TABLE fresh (id int, k int);
CREATE PROCEDURE load_in_bulk() LANGUAGE sql
AS 'TRUNCATE fresh; INSERT INTO fresh SELECT g, g % 100 FROM generate_series(1, 300000) g';
CREATE PROCEDURE load_by_transactions() LANGUAGE plpgsql
AS 'BEGIN TRUNCATE fresh; FOR i IN 1..50000 LOOP INSERT INTO fresh VALUES (i, i); COMMIT; END LOOP; END';
CREATE PROCEDURE load_by_subtransactions() LANGUAGE plpgsql AS $$
BEGIN
    TRUNCATE fresh;
    FOR i IN 1..20000 LOOP BEGIN INSERT INTO fresh VALUES (i, i); EXCEPTION WHEN others THEN END; END LOOP;
    UPDATE fresh SET k = k + 1;
END $$;

CREATE TABLE parted (id int, k int) PARTITION BY LIST (id);
SELECT format('CREATE TABLE parted_%s PARTITION OF parted FOR VALUES IN (%1$s)', i) FROM generate_series(1, 2000) i \gexec
INSERT INTO parted SELECT g, g FROM generate_series(1, 2000) g;

CREATE TABLE sliced (id int, k int) PARTITION BY HASH (id);
SELECT format('CREATE TABLE sliced_%s PARTITION OF sliced FOR VALUES WITH (MODULUS 100, REMAINDER %1$s)', i)
FROM generate_series(0, 99) i \gexec
INSERT INTO sliced SELECT g, g % 100 FROM generate_series(1, 500000) g;

CREATE TABLE indexed WITH (fillfactor = 60) AS
SELECT g AS id, g * 7919 % 100003 AS scattered, g % 100 AS k, ARRAY[g % 7, g % 13] AS tags FROM generate_series(1, 250000) g;
CREATE INDEX ON indexed (id);
CREATE INDEX ON indexed (scattered);
CREATE INDEX ON indexed ((scattered / 8));
CREATE INDEX ON indexed USING gin (tags);

-- More different values than fit in memory, in several columns.
CREATE TABLE clicks AS
SELECT hashint4(g) & 255 AS page, g AS id, hashint4(g + 1) AS visitor, hashint4(g + 2) AS device, hashint4(g + 3) AS address
FROM generate_series(1, 500000) g;
CREATE TABLE long_pages AS SELECT g % 10 AS site, repeat(md5(g::text), 2048) AS body FROM generate_series(1, 1000) g;

-- An array in which every row of `sliced` finds its match at once.
CREATE TABLE visits AS SELECT g % 100 AS k FROM generate_series(1, 500000) g;

-- Keys whose low and middle bits are all alike, and one key that most rows have.
CREATE TABLE skewed AS
SELECT g AS id, g::int8 << 44 AS spaced, CASE WHEN g % 1000 = 0 THEN g ELSE 0 END AS k FROM generate_series(1, 500000) g;

-- A unique key, a key with many rows, and one that only the index's own comparison can find.
CREATE TABLE labelled AS SELECT g AS id, g % 3 AS k, md5(g::text) AS s FROM generate_series(1, 300000) g;
CREATE UNIQUE INDEX ON labelled (id);
CREATE INDEX ON labelled (k);
CREATE INDEX ON labelled (s);

-- Most rows share one key of two columns, and each of the other keys has one row.
CREATE TABLE paired AS SELECT g AS id, least(g, 100000) / 700 AS a, least(g, 100000) % 700 AS b FROM generate_series(1, 500000) g;
CREATE INDEX ON paired (a, b);

-- One row a page. Being larger than temp_buffers, it stands in for a table that is larger than shared_buffers.
CREATE TEMP TABLE one_row_a_page (id int, k int, pad text);
ALTER TABLE one_row_a_page ALTER pad SET STORAGE plain;
INSERT INTO one_row_a_page SELECT g, g % 100, repeat('x', 5000) FROM generate_series(1, 20000) g;

VACUUM (FREEZE, ANALYZE) texts_100, sparse_1600, few_keys, compressed, some_compressed, long_texts, out_of_line, repetitive,
    long_numerics, outers, items, long_list, keyed, parted, sliced, indexed, clicks, long_pages, visits,
    skewed, labelled, paired, one_row_a_page;
