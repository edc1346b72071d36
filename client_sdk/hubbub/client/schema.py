"""The tables of a device's state. Days count from 1970-01-01 UTC; epsilon is in millionths."""

# Step n takes a file from version n to n + 1. A released step is never edited: add another.
MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE device (
            damaged_on INTEGER,          -- the day an unreadable ledger was replaced
            latest_day INTEGER,          -- no earlier day opens
            rewound_on INTEGER           -- the last day skipped for being before latest_day
        )""",
        "INSERT INTO device VALUES (NULL, NULL, NULL)",
        """CREATE TABLE categories (     -- outlives the plan, so that inspection needs none
            category TEXT PRIMARY KEY,
            tier INTEGER,                -- the daily epsilon that the person asked for
            daily INTEGER NOT NULL,      -- the daily epsilon in force
            window_cap INTEGER,
            lifetime_cap INTEGER,
            rota BLOB NOT NULL           -- a random order of the 90 days of a window
        )""",
        """CREATE TABLE ledger (
            category TEXT NOT NULL,
            day INTEGER NOT NULL,
            status TEXT NOT NULL,        -- open, closed, resting or damaged
            epsilon INTEGER NOT NULL,    -- debited when the day closes
            delta REAL NOT NULL,
            -- SQLite keeps no checksums, but its integrity check does test constraints.
            echo TEXT NOT NULL CHECK (echo = category || day || status || epsilon),
            PRIMARY KEY (category, day)
        ) WITHOUT ROWID""",
        """CREATE TABLE slots (
            category TEXT NOT NULL,
            day INTEGER NOT NULL,
            position INTEGER NOT NULL,
            metric TEXT NOT NULL,
            digest TEXT NOT NULL,
            segment TEXT NOT NULL,       -- JSON
            shuffled INTEGER NOT NULL,
            epsilon INTEGER NOT NULL,
            delta REAL NOT NULL,
            send_at REAL NOT NULL,
            report BLOB NOT NULL,        -- always randomized
            permanent BLOB,              -- the permanent response behind it, if it has one
            stamp TEXT NOT NULL,         -- random, and new at every save: names the slot's tally
            PRIMARY KEY (category, day, position)
        )""",
        """CREATE TABLE remembered (
            metric TEXT PRIMARY KEY,
            digest TEXT NOT NULL,
            day INTEGER NOT NULL,        -- when it was paid for
            permanent BLOB NOT NULL
        )""",
        """CREATE TABLE outbox (
            id TEXT PRIMARY KEY,
            day INTEGER NOT NULL,
            shuffled INTEGER NOT NULL,
            path TEXT NOT NULL,
            body BLOB NOT NULL,
            envelope TEXT NOT NULL,      -- JSON; differs from the body when that is encrypted
            send_at REAL NOT NULL,
            retry_at REAL NOT NULL,      -- our own backoff, which flush() may cut short
            held_until REAL NOT NULL,    -- another process is sending it, or Retry-After
            attempts INTEGER NOT NULL
        )""",
        """CREATE TABLE sent (
            id TEXT PRIMARY KEY,
            path TEXT NOT NULL,
            body BLOB NOT NULL,
            envelope TEXT NOT NULL,
            sent_at REAL NOT NULL,       -- the first time
            attempts INTEGER NOT NULL,
            outcome TEXT NOT NULL        -- accepted, refused or unconfirmed
        )""",
        "CREATE TABLE dropped (reason TEXT PRIMARY KEY, reports INTEGER NOT NULL)",
    ),
)
