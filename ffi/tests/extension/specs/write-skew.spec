# Each of two doctors goes off call after seeing that the other is on. One counts with a batch aggregate, the other
# reads rows, and both pass over many pages that hold nothing of interest.

setup
{
  CREATE TABLE doctors AS SELECT g AS id, g IN (500, 900) AS on_call FROM generate_series(1, 1000) g;
  -- indexes
}

teardown { DROP TABLE doctors; }

session counter
setup        { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT 'snapshot' AS taken; }
step count   { SELECT count(*) FROM doctors WHERE on_call; }
# By position, so that only the batch scans read the whole table.
step leave1  { UPDATE doctors SET on_call = false WHERE ctid = '(2,48)'; }
step commit1 { COMMIT; }

session lister
setup        { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT 'snapshot' AS taken; }
step list    { SELECT id FROM doctors WHERE on_call; }
step leave2  { UPDATE doctors SET on_call = false WHERE ctid = '(3,222)'; }
step commit2 { COMMIT; }
