-- Guards the nodes above a scan: each must find the columns that it reads, also when the scan returns the
-- table's own row shape, and when the node spills rows to disk or keeps them for later.
SET max_parallel_workers_per_gather = 0;
SET work_mem = '64kB';
CREATE TABLE item (id int, note text, kind int, up int, price numeric, tags int[]);
INSERT INTO item SELECT g, nullif(repeat('n', g % 40), ''), g % 7, g / 2, g / 8.0, ARRAY[g % 3, g % 5] FROM generate_series(1, 6000) g;
CREATE TABLE sort (kind int, label text, weight int8);
INSERT INTO sort SELECT g, 'kind ' || g, g * 10 FROM generate_series(0, 5) g;
ANALYZE item, sort;
CREATE VIEW checks AS SELECT format('SELECT count(*), md5(string_agg(q::text, '','' ORDER BY q::text)) FROM (%s) q', q) FROM unnest(ARRAY[
  'SELECT up, max(note), sum(price) FROM item GROUP BY up',
  'SELECT kind, up % 3, count(note) FROM item GROUP BY ROLLUP (kind, up % 3)',
  'SELECT kind, string_agg(note, '''' ORDER BY id) FILTER (WHERE up < 9), percentile_disc(0.5) WITHIN GROUP (ORDER BY price) FROM item GROUP BY kind',
  'SELECT DISTINCT note, kind FROM item',
  'SELECT DISTINCT ON (kind) * FROM item ORDER BY kind, price DESC',
  'SELECT a.note, b.price FROM item a JOIN item b ON a.up = b.id AND a.kind <> b.kind WHERE a.id < 900',
  'SELECT i.tags, s.label FROM item i FULL JOIN sort s ON s.kind = i.kind AND s.weight > i.up',
  'SELECT i, s FROM sort s LEFT JOIN item i ON i.price < s.weight AND i.kind = 2',
  'SELECT note FROM item i WHERE NOT EXISTS (SELECT FROM sort s WHERE s.kind = i.kind)',
  'SELECT label, (SELECT max(note) FROM item i WHERE i.kind = s.kind) FROM sort s WHERE weight NOT IN (SELECT up FROM item WHERE kind = 6)',
  'SELECT i.id, l.* FROM item i, LATERAL (SELECT sum(weight), count(*) FROM sort s WHERE s.kind < i.kind) l WHERE i.id < 500',
  'SELECT unnest(tags), note FROM item WHERE kind = 1',
  'SELECT id, sum(price) OVER (), lag(note) OVER (PARTITION BY kind ORDER BY id) FROM item',
  'SELECT * FROM item WHERE kind = 1 EXCEPT ALL SELECT * FROM item WHERE id > 100',
  'SELECT sum(a), count(b), max(c) FROM (SELECT id, note, 1 FROM item UNION ALL SELECT kind, NULL, 2 FROM sort UNION ALL SELECT 5, ''x'', 3) u (a, b, c)',
  'SELECT sum(price), (SELECT count(*) FROM sort WHERE weight < max(i.kind) * 5) FROM item i HAVING min(id) IN (SELECT kind FROM sort)',
  'SELECT count(*), sum(price) FROM item WHERE now() > ''2000-01-01''',
  'SELECT count(*), sum(price) FROM item WHERE now() < ''2000-01-01''',
  'SELECT * FROM item ORDER BY kind FETCH FIRST 3 ROWS WITH TIES',
  'WITH kept AS MATERIALIZED (TABLE item) SELECT a.note, b.tags FROM kept a, kept b WHERE a.id = b.up AND a.id < 50',
  'WITH RECURSIVE chain AS (SELECT * FROM item WHERE id = 5999 UNION SELECT i.* FROM item i JOIN chain c ON i.id = c.up) TABLE chain']) q;
TABLE checks \gexec
SET enable_hashjoin = off;
SET enable_hashagg = off;
TABLE checks \gexec
SET enable_mergejoin = off;
SET enable_material = off;
TABLE checks \gexec
RESET ALL;
-- Consumers that store the scan's own tuple, or convert it.
CREATE TABLE twin AS TABLE item;
CREATE UNIQUE INDEX ON twin (id);
INSERT INTO twin TABLE item ON CONFLICT (id) DO UPDATE SET note = excluded.note || twin.kind WHERE excluded.kind = 3;
INSERT INTO item TABLE item;
SELECT md5(string_agg(t::text, ',' ORDER BY id)) FROM twin t;
COPY (SELECT * FROM item WHERE id = 77) TO STDOUT;
CREATE FUNCTION walk(wanted int) RETURNS SETOF item LANGUAGE plpgsql AS $$
DECLARE r item; total numeric;
BEGIN
  FOR r IN SELECT * FROM item WHERE kind = wanted AND id < 30 LOOP
    wanted := wanted + 1;
    SELECT sum(price * wanted) INTO total FROM item WHERE up > 0 AND kind = r.kind;
    r.price := total;
    RETURN NEXT r;
  END LOOP;
  RETURN QUERY SELECT * FROM item WHERE id = wanted;
END $$;
SELECT * FROM walk(2);
