# A batch scan feeds a statement that waits for a row, and then rechecks its new version. Row 7 no longer qualifies,
# row 700 still does, and row 8 is gone.

setup
{
  CREATE TABLE accounts (id int, balance int) PARTITION BY RANGE (id);
  CREATE TABLE low PARTITION OF accounts FOR VALUES FROM (0) TO (500);
  CREATE TABLE high (balance int, id int);
  ALTER TABLE accounts ATTACH PARTITION high DEFAULT;
  INSERT INTO accounts SELECT g, 100 FROM generate_series(1, 1000) g;
  CREATE TABLE bonuses AS SELECT id, id + 1 AS bonus, 120 AS cap FROM unnest(ARRAY[7, 8, 9, 700]) id;
  -- indexes
  ANALYZE accounts, bonuses;
}

teardown { DROP TABLE accounts, bonuses; }

session first
setup       { BEGIN; }
step change { UPDATE accounts SET balance = balance + 50 * (id = 7)::int WHERE id IN (7, 700); DELETE FROM accounts WHERE id = 8; }
step commit { COMMIT; }

session second
setup { SET enable_nestloop = off; SET enable_mergejoin = off; }
step committed { BEGIN ISOLATION LEVEL READ COMMITTED; }
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step update { UPDATE accounts SET balance = balance * 2 WHERE balance = 100 AND id % 693 = 7 RETURNING *; }
step delete { DELETE FROM accounts WHERE balance < 120 AND id IN (7, 8, 700) RETURNING *; }
step join { UPDATE accounts a SET balance = balance + bonus FROM bonuses b WHERE b.id = a.id AND a.balance < b.cap RETURNING a.*; }
step subquery { UPDATE accounts a SET balance = (SELECT sum(bonus) FROM bonuses b WHERE b.cap > a.balance) WHERE id IN (7, 700) AND balance < (SELECT max(cap) FROM bonuses) RETURNING *; }
step merge { MERGE INTO accounts a USING bonuses b ON a.id = b.id AND a.balance < b.cap WHEN MATCHED THEN UPDATE SET balance = bonus; }
step lock { SELECT a.*, bonus FROM accounts a JOIN bonuses b USING (id) WHERE balance < cap ORDER BY id LIMIT 2 FOR UPDATE OF a; }
step share { SELECT * FROM accounts a JOIN bonuses b USING (id) WHERE balance < cap ORDER BY id FOR SHARE; }
step done { COMMIT; }
step look { SELECT count(*), sum(balance) FROM accounts; }

permutation change committed update commit done look
permutation change committed delete commit done look
permutation change committed join commit done look
permutation change committed subquery commit done look
permutation change committed merge commit done look
permutation change committed lock commit done look
permutation change committed share commit done look
permutation change repeatable update commit done look
permutation change repeatable delete commit done look
permutation change repeatable join commit done look
permutation change repeatable subquery commit done look
permutation change repeatable merge commit done look
permutation change repeatable lock commit done look
permutation change repeatable share commit done look
permutation change serializable update commit done look
permutation change serializable delete commit done look
permutation change serializable join commit done look
permutation change serializable subquery commit done look
permutation change serializable merge commit done look
permutation change serializable lock commit done look
permutation change serializable share commit done look
