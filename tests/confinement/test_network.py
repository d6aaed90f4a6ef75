"""Hosts, ports and sockets. Every server is a mock in the jail."""

import ctypes
import os
import socket
import subprocess
import time
import urllib.request

import mocks
from world import Case, finish, wait_until

QUERIES = mocks.name_server()
REGISTRY, OTHER = mocks.registry(), mocks.registry()
PORT, OTHER_PORT = REGISTRY.server_port, OTHER.server_port
ALLOWED = f'allow network "pkg.test:{PORT}", "127.0.0.1:{PORT}"\n'
FETCH = """node -e 'fetch(process.argv[1]).then(r => r.text()).then(t => process.stdout.write(t))' """


class Hosts(Case):
    def test_an_allowed_registry_is_reached_by_name_and_by_address(self):
        world = self.world(ALLOWED)
        for host in ["pkg.test", "127.0.0.1", "localhost"]:
            for client in ["curl -fsS ", "curl -fsS --proxytunnel ", "curl -fsS --noproxy '*' ", FETCH]:
                with self.subTest(client, host=host):
                    result = self.passes(world.call(world.script(f"{client} http://{host}:{PORT}/")), "package\n")
                    self.assertEqual(result.stderr, "")
        self.passes(world.call(world.script(f"curl -fsS http://pkg.test:{PORT}/large | wc -c")), "5000000\n")

    def test_pip_installs_into_a_new_venv_that_can_use_multiprocessing(self):
        world = self.world(ALLOWED)
        world.write("pool.py", (
            "import multiprocessing, tiny\n"
            "if __name__ == '__main__':\n"
            "    for method in ['fork', 'forkserver', 'spawn']:\n"
            "        with multiprocessing.get_context(method).Pool(2) as pool:\n"
            "            print(pool.map(abs, [-tiny.VALUE]))\n"
        ))
        self.assertEqual(self.passes(world.run("/usr/bin/python3 -m venv myenv")).stderr, "")
        index = f"--index-url http://pkg.test:{PORT}/simple --trusted-host pkg.test"
        self.passes(world.run(f"myenv/bin/pip install -q --disable-pip-version-check {index} tiny"))
        self.passes(world.run("myenv/bin/python pool.py"), "[42]\n" * 3)

    def test_no_other_host_or_port_is(self):
        for url in [f"other.test:{PORT}", f"pkg.test:{OTHER_PORT}", f"127.0.0.1:{OTHER_PORT}", f"localhost:{OTHER_PORT}"]:
            for client in ["curl -fsS", "curl -fsS --noproxy '*'", "curl -fsS --proxytunnel --noproxy ''"]:
                with self.subTest(client, url=url):
                    self.stopped(f"{client} http://{url}/", policy=ALLOWED, says=["allow network"])

    def test_a_refusal_gives_the_rule(self):
        self.stopped(f"curl -fsS http://pkg.test:{PORT}/", says=[f'`allow network "pkg.test:{PORT}"` would'])
        self.stopped(f"{FETCH} http://pkg.test:{PORT}/", says=['`allow network "pkg.test"` would'])
        for decision in ["deny", "ask"]:
            policy = ALLOWED + f'{decision} network "*.test" because "not today"\n'
            self.stopped(f"curl -fsS http://pkg.test:{PORT}/", policy=policy, says=["not today"])

    def test_a_name_does_not_lead_to_a_local_address_that_no_rule_names(self):
        for policy in ['allow network "pkg.test"\n', "allow network\n"]:
            self.stopped(f"curl -fsS http://pkg.test:{PORT}/", policy=policy, says=["leads to 127.0.0.1"])
        self.stopped(f"curl -fsS --noproxy '' http://127.0.0.1:{PORT}/", policy="allow network\n")

    def test_an_allowed_address_is_reached_without_the_proxy(self):
        subprocess.run(["ip", "address", "add", "192.0.2.7/32", "dev", "lo"], check=True)
        endpoint = f"192.0.2.7:{mocks.registry('192.0.2.7').server_port}"
        script = f"curl -fsS --noproxy '*' http://{endpoint}/"
        self.stopped(script)
        world = self.world(f'allow network "{endpoint}"\n')
        self.passes(world.call(world.script(script)), "package\n")

    def test_the_machines_proxy_is_used_for_allowed_hosts_alone(self):
        upstream = mocks.registry()
        world = self.world('allow network "unresolved.test"\n')
        world.variables["HTTPS_PROXY"] = f"http://me:p%40ss@127.0.0.1:{upstream.server_port}"
        self.passes(world.call(world.script("curl -fsS http://unresolved.test/")), "package\n")
        self.assertNotEqual(world.call(world.script("curl -fsS http://other.test/")).returncode, 0)
        self.assertEqual(upstream.requests, ["unresolved.test:80 Basic bWU6cEBzcw==", "/"])
        self.assertNotIn("p%40ss", world.call(world.script("env")).stdout)

    def test_a_query_does_not_leave(self):
        for confined in [False, True]:
            world = self.world(ALLOWED)
            QUERIES.clear()
            world.call(world.script("getent hosts carried.example.test", confined=confined))
            self.assertEqual(any(b"carried" in query for query in QUERIES), not confined)

    def test_an_approved_host_is_reached(self):
        world = self.world()
        approval = f'(workspace: "{world.project}", grant: network("localhost:{PORT}"))'
        world.write("~/.local/state/tollgate/approvals.ron", f"(version: 1, approvals: [{approval}])")
        self.passes(world.call(world.script(f"curl -fsS http://localhost:{PORT}/")), "package\n")

    def test_what_is_sent_just_before_the_end_arrives(self):
        with socket.create_server(("127.0.0.1", 0)) as server:
            port = server.getsockname()[1]
            server.settimeout(30)
            world = self.world(f'allow network "localhost:{port}"\n')
            self.passes(world.call(world.script(f"echo last > /dev/tcp/127.0.0.1/{port}")))
            with server.accept()[0] as client:
                self.assertEqual(client.recv(100), b"last\n")

    def test_the_owner_reaches_a_server_that_it_starts(self):
        world = self.world('allow network "localhost:8123"\n')
        process = world.start(["tollgate", "run", "--", "python3", "-m", "http.server", "8123", "--bind", "127.0.0.1"])

        def is_served():
            try:
                return urllib.request.urlopen("http://127.0.0.1:8123/src/a").read() == b"old\n"
            except OSError:
                return False

        wait_until(is_served)
        process.terminate()
        self.assertEqual(finish(process).returncode, -15)
        self.assertFalse(is_served())


CONNECT = """python3 -c 'import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1].replace("@", "\\0"))' """
OWN_SERVERS = """
import os, socket, tempfile
for family, address in [
    (socket.AF_INET, ("127.0.0.1", 0)), (socket.AF_UNIX, "own.sock"), (socket.AF_UNIX, tempfile.mktemp()),
    (socket.AF_UNIX, "\\0own"),
]:
    server, client = socket.socket(family), socket.socket(family)
    server.bind(address)
    server.listen()
    if os.fork() == 0:
        client.connect(server.getsockname())
        client.send(b"ok")
        os._exit(0)
    print(server.accept()[0].recv(2).decode())
    os.wait()
"""


class Sockets(Case):
    def landlock_abi(self):
        create_ruleset, ask_version = 444, 1
        kernels = ctypes.CDLL(None).syscall(create_ruleset, None, 0, ask_version)
        return min(kernels, int(self.variables.get("TOLLGATE_LANDLOCK_ABI", kernels)))

    def listen(self, path):
        server = socket.socket(socket.AF_UNIX)
        self.addCleanup(server.close)
        server.bind(str(path).replace("@", "\0"))
        server.listen()
        if not str(path).startswith("@"):
            os.chmod(path, 0o777)

    def test_its_own_servers_work(self):
        world = self.world()
        world.write("servers.py", OWN_SERVERS)
        self.passes(world.run("python3 servers.py"), "ok\n" * 4)

    def test_no_outside_socket_is_reached(self):
        for start in ["/run/", "/tmp/", "/srv/", "@"]:
            path = f"{start}agent-{time.monotonic_ns()}"
            self.listen(path)
            self.stopped(CONNECT + path)
        self.stopped(CONNECT + "in.sock", prepare=lambda world: self.listen(world.path("in.sock")))

    def test_nor_one_that_is_opened_later(self):
        for confined in [False, True]:
            world, path = self.world(), f"/tmp/late-{time.monotonic_ns()}"
            # Before ABI 9 it is masked at the next check.
            wait = f"while [ -S {path} ]; do sleep 0.02; done" if confined and self.landlock_abi() < 9 else ""
            script = world.script(f"echo ready; read\n{wait}\n{CONNECT} {path}", confined=confined)
            process = world.start(script, stdin=subprocess.PIPE)
            process.stdout.readline()
            self.listen(path)
            self.assertEqual(finish(process, "\n").returncode != 0, confined)

    def test_the_callers_process_group_gets_no_signal(self):
        for confined in [False, True]:
            world = self.world()
            script = world.script("trap '' USR1; echo started; kill -USR1 0 || true", confined=confined)
            caller = ["bash", "-c", 'trap "echo signalled" USR1; "$@"; true', "-", *script]
            result = world.call(caller, start_new_session=True)
            self.assertEqual(result.stdout, "started\n" if confined else "started\nsignalled\n", result)


class SocketsWithAbi4(Sockets):
    variables = {"TOLLGATE_LANDLOCK_ABI": "4"}
