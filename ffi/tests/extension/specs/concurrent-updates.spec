# Readers beside writers that wait for each other. The waiting UPDATE and the row lock recheck their rows,
# and meanwhile call a function that scans in batches.

setup
{
  CREATE TABLE accounts AS SELECT g AS id, 100 AS balance FROM generate_series(1, 1000) g;
  CREATE FUNCTION total() RETURNS int8 STABLE LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT sum(balance) FROM accounts); END';
}

teardown { DROP FUNCTION total; DROP TABLE accounts; }

session first
setup          { BEGIN; }
step pay       { UPDATE accounts SET balance = balance + 50 WHERE id IN (7, 700); }
step remove    { DELETE FROM accounts WHERE id = 700; }
step commit    { COMMIT; }
step undo      { ROLLBACK; }

session second
step double    { UPDATE accounts SET balance = balance * 2 WHERE id IN (7, 700) AND balance < total() RETURNING *, total(); }
step lock      { SELECT *, total() FROM accounts WHERE id IN (7, 700) AND balance = 100 FOR UPDATE; }

session reader
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step read       { SELECT *, total() FROM accounts WHERE balance <> 100 OR id = 700 ORDER BY id; }
step open       { BEGIN; DECLARE c CURSOR FOR SELECT * FROM accounts WHERE id IN (7, 700); FETCH c; }
step fetch      { FETCH ALL c; }
step done       { COMMIT; }

permutation pay read double read commit read
permutation pay double read undo read
permutation pay remove double commit read
permutation pay lock read commit read
permutation pay lock undo read
permutation repeatable read pay double commit read done read
permutation pay repeatable read commit double read done
permutation open pay remove commit double fetch read done
