"""Random interleavings of transactions on one table."""


def guarded(statement):
    """Gives up on a statement that meets another's lock or update, and leaves the transaction usable."""
    return f"DO $do$ BEGIN {statement}; EXCEPTION WHEN lock_not_available OR serialization_failure THEN END $do$"


class History:
    """Each session writes only the rows whose id falls to it. Key-share locks, which make multixacts
    with those writers' updates, go on any row. They can still collide with a delete, hence `guarded`.
    """

    def __init__(self, rng, sessions, table):
        self.rng, self.sessions, self.table = rng, sessions, table
        self.savepoints = [None] * len(sessions)  # None outside a transaction.
        for session in sessions:
            session.run(f"SELECT setseed({rng.random()})", "SET lock_timeout = '20ms'")

    def in_transaction(self, index):
        return self.savepoints[index] is not None

    def step(self):
        """Makes one session do something, and returns its index."""
        index = self.rng.randrange(len(self.sessions))
        self.sessions[index].run(*self._statements(index))
        return index

    def finish(self):
        for index, session in enumerate(self.sessions):
            if self.in_transaction(index):
                session.run(self.rng.choice(["COMMIT", "ROLLBACK"]))
                self.savepoints[index] = None

    def _statements(self, index):
        rng, table, roll = self.rng, self.table, self.rng.random()
        if not self.in_transaction(index):
            if roll < 0.15:
                return [f"VACUUM ({rng.choice(['FREEZE, ', ''])}TRUNCATE false, SKIP_LOCKED) {table.name}"]
            if roll < 0.3:
                return [self._write(index)]
            self.savepoints[index] = 0
            return [f"BEGIN ISOLATION LEVEL {rng.choice(['READ COMMITTED', 'REPEATABLE READ'])}", "SELECT 1"]
        if roll < 0.15:
            self.savepoints[index] = None
            return [rng.choice(["COMMIT", "COMMIT", "ROLLBACK"])]
        if roll < 0.27:
            self.savepoints[index] += 1
            return ["SAVEPOINT s", self._write(index)]
        if roll < 0.37 and self.savepoints[index]:
            self.savepoints[index] -= 1
            return ["ROLLBACK TO s", "RELEASE s"] if rng.random() < 0.6 else ["RELEASE s"]
        if roll < 0.41:
            # More subtransactions than a snapshot can list.
            subtransaction = f"BEGIN {table.insert(1)}; EXCEPTION WHEN division_by_zero THEN END"
            return [f"DO $do$ BEGIN FOR i IN 1..70 LOOP {subtransaction}; END LOOP; END $do$"]
        if roll < 0.55:
            lock = f"PERFORM FROM {table.name} WHERE id % 7 = {rng.randrange(3)} FOR KEY SHARE SKIP LOCKED"
            return [guarded(lock)]
        return [self._write(index)]

    def _write(self, index):
        rng, table = self.rng, self.table
        own = f"id % {len(self.sessions)} = {index}"
        some = rng.choice(
            [f"id % 7 = {rng.randrange(4)}", f"id > {table.next_id - 40}", f"id % 50 = {rng.randrange(50)}"]
        )
        roll = rng.random()
        if roll < 0.35:
            return table.insert(rng.choice([1, 10, 80]))
        if roll < 0.75:
            return table.update(f"{own} AND {some}")
        unlocked = f"SELECT tableoid, ctid FROM {table.name} WHERE {own} AND {some} FOR UPDATE SKIP LOCKED"
        return guarded(f"DELETE FROM {table.name} WHERE (tableoid, ctid) IN ({unlocked})")
