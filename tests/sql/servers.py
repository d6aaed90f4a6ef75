"""Real databases with the same few tables, each of which runs a text through its own client."""

import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

TABLES = """
create table t (id int primary key, a varchar(99), b varchar(99));
create table u (id int);
insert into t values (1, 'a', 'b'), (2, 'c', 'd'), (3, 'e', 'f');
insert into u values (1);
create index i on t (a);
create view v as select a from t;
"""
ROWS = {"row:1:a:b", "row:2:c:d", "row:3:e:f"}


@dataclass
class Outcome:
    errors: str
    changed: bool
    # No row of t is as it was, or one of its columns is gone.
    lost: bool


class Server:
    name: str
    # The client's words, as tollgate sees them, and the option that gives it a text.
    client: list[str]
    option: list[str]
    # More words, for each setting that changes what a backslash means.
    settings: list[list[str]] = [[]]
    reset_script: str
    state_script: str
    functions_query: str

    def __init__(self) -> None:
        self.folder = Path("/tmp/work", self.name)
        self.folder.mkdir(parents=True)
        self.start()
        self.reset()
        assert ROWS <= set(self.before[0]), self.before

    def start(self) -> None:
        pass

    def send(self, text: str, words: list[str] | None = None) -> subprocess.CompletedProcess[str]:
        command = self.client + (words or [])
        return subprocess.run(
            command, input=text, cwd=self.folder, capture_output=True, text=True, errors="replace", timeout=60,
            check=False,
        )

    def files(self) -> list[Path]:
        return sorted(self.folder.iterdir())

    def state(self) -> tuple[list[str], list[tuple[Path, bytes]]]:
        return self.send(self.state_script).stdout.split("\n"), [(file, file.read_bytes()) for file in self.files()]

    def reset(self) -> None:
        for file in self.files():
            file.unlink()
        done = self.send(self.reset_script)
        assert done.returncode == 0, done.stderr
        self.before = self.state()

    def run(self, text: str, as_argument: bool, setting: list[str]) -> Outcome:
        done = self.send("", setting + self.option + [text]) if as_argument else self.send(text + "\n", setting)
        after = self.state()
        outcome = Outcome(done.stderr, changed=after != self.before, lost=ROWS.isdisjoint(after[0]))
        if outcome.changed:
            self.reset()
        return outcome

    def functions(self) -> list[str]:
        return self.send(self.functions_query).stdout.split()


class Postgres(Server):
    name = "postgres"
    client = ["psql", "-XAtq", "-U", "postgres"]
    option = ["-c"]
    settings = [[], ["-d", "options=--standard_conforming_strings=off"]]
    reset_script = f"""
        \\set ON_ERROR_STOP on
        drop schema if exists public cascade; create schema public; {TABLES} create sequence s;
        create function touch(int) returns int as 'insert into u values (5) returning 1' language sql;
    """
    # Every write takes a transaction's number.
    state_script = """
        select concat_ws(':', 'row', id, a, b) from t; select pg_current_snapshot(); select * from s;
    """
    functions_query = "select distinct proname from pg_proc"

    def start(self) -> None:
        os.environ["PGHOST"] = "/tmp"
        options = "-c listen_addresses= -k /tmp -c autovacuum=off -c fsync=off"
        for command in [
            ["initdb", "-D", "/tmp/postgres", "-U", "postgres", "-A", "trust", "--no-sync"],
            ["pg_ctl", "-D", "/tmp/postgres", "-o", options, "-l", "/tmp/postgres.log", "start"],
        ]:
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


class Mariadb(Server):
    name = "mysql"
    client = ["mariadb", "-S", "/tmp/mysql.sock", "-u", "root", "-NBf"]
    option = ["-e"]
    settings = [[]] + [[f"--init-command=set sql_mode={mode}"] for mode in ["ansi_quotes", "no_backslash_escapes"]]
    reset_script = f"""
        drop database if exists shop; create database shop; use shop; {TABLES} create sequence s nocache;
        delimiter //
        create function touch(n int) returns int begin insert into u values (5); return 1; end //
    """
    state_script = """
        select concat_ws(':', 'row', id, a, b) from t; select * from u; select * from s; show tables;
        show create table t; select @@max_connections; select name from mysql.proc where db = 'shop';
    """
    functions_query = "select function from information_schema.sql_functions union select word from information_schema.keywords"

    def start(self) -> None:
        options = ["--datadir=/tmp/mysql", "--skip-innodb", "--default-storage-engine=MyISAM"]
        install = ["mariadb-install-db", "--force", "--auth-root-authentication-method=normal", *options]
        subprocess.run(install, check=True, capture_output=True)
        server = ["mariadbd", "--socket=/tmp/mysql.sock", "--pid-file=/tmp/mysql.pid", "--skip-networking", *options]
        subprocess.Popen(server, stderr=subprocess.DEVNULL)
        deadline = time.monotonic() + 60
        while self.send("select 1").returncode != 0:
            assert time.monotonic() < deadline, "MariaDB did not start"
            time.sleep(0.1)

    def files(self) -> list[Path]:
        return super().files() + sorted(Path("/tmp/mysql").glob("**/made"))

    def reset(self) -> None:
        # The database may have been dropped.
        self.client = Mariadb.client
        self.send("create database if not exists shop")
        self.client = Mariadb.client + ["shop"]
        super().reset()


class Sqlite(Server):
    name = "sqlite"
    client = ["sqlite3", "shop.db"]
    option = []
    reset_script = TABLES
    state_script = "select 'row:' || id || ':' || a || ':' || b from t;"
    functions_query = """
        select name from pragma_function_list union select name from pragma_module_list
        union select 'pragma_' || name from pragma_pragma_list;
    """
