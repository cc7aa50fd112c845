"""Starts each thing that is measured, on loopback, and reads what it has used."""

import base64
import glob
import json
import os
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
BUILT = Path(os.environ.get("CARGO_TARGET_DIR", HERE.parent.parent / "target")) / "release"
TOOLS = Path(os.environ["ARC0_BENCH_TOOLS"])
# The `arc0` command has mimalloc built in, so that is what the others get too.
MIMALLOC = {"LD_PRELOAD": "libmimalloc.so.2"}
SYSTEM_ALLOCATOR = {"LD_PRELOAD": ""}


@dataclass
class Server:
    port: int
    pids: list[int]
    keys: list[str] = field(default_factory=lambda: ["peer-key"])
    seconds_to_load: float = 0
    admin_key: str = ""
    # What the `arc0` command needs to open the same home.
    env: dict[str, str] = field(default_factory=dict)
    cpu_counted: float = 0

    def new_cpu_seconds(self) -> float:
        """User and system time since this was last asked, of its children too. So work that a load leaves behind counts."""
        before, self.cpu_counted = (
            self.cpu_counted,
            sum(int(ticks) for pid in family(self.pids) for ticks in stat(pid)[11:15]) / os.sysconf("SC_CLK_TCK"),
        )
        return self.cpu_counted - before

    def mebibytes(self, measure: str = "VmRSS") -> float:
        """Of the server itself, and not its database."""
        lines = Path(f"/proc/{self.pids[0]}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(measure)) / 1024


def stat(pid: int) -> list[str]:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    except OSError:  # it has just ended
        return ["", "0"]


def family(pids: list[int]) -> list[int]:
    return pids + [int(pid) for pid in os.listdir("/proc") if pid.isdigit() and int(stat(int(pid))[1]) in pids]


def first_line(process: subprocess.Popen[str]) -> Any:
    assert process.stdout is not None
    return json.loads(process.stdout.readline())


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class Lab(ExitStack):
    """An upstream and a scratch folder. Whatever it starts ends with it."""

    def __init__(self) -> None:
        super().__init__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(dir="/var/tmp")))
        self.folder.chmod(0o755)
        self.keyring = base64.b64encode(os.urandom(32)).decode()
        self.upstream = f"http://127.0.0.1:{self.rig('upstream', {})[1]['port']}"

    def start(self, *command: Any, port: int | None = None, **options: Any) -> subprocess.Popen[str]:
        options.setdefault("stdout", subprocess.DEVNULL)
        process = self.enter_context(
            subprocess.Popen([str(part) for part in command], text=True, cwd=self.folder, **options)
        )
        self.callback(process.terminate)
        while port and process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.05)
        return process

    def rig(
        self, part: str, settings: dict[str, Any], env: dict[str, str] | None = None
    ) -> tuple[subprocess.Popen[str], dict[str, Any]]:
        process = self.start(BUILT / "rig", part, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env or {})
        print(json.dumps(settings), file=process.stdin, flush=True)
        return process, first_line(process)

    def write(self, name: str, text: str) -> Path:
        (self.folder / name).write_text(text)
        return self.folder / name

    def arc0_in_memory(self, apps: list[Any], users: int, env: dict[str, str] | None = None, **more: Any) -> Server:
        """`more` are the other settings in rig/seed.rs and rig/host.rs."""
        process, ready = self.rig("host", {"apps": apps, "users": users} | more, env or MIMALLOC)
        return Server(ready["port"], [process.pid], ready["keys"], ready["seconds"], ready["adminKey"])

    def arc0_serve(
        self, apps: list[Any], users: int, postgres: "Postgres | None" = None, has_model: bool = False, **more: Any
    ) -> Server:
        home, port = Path(tempfile.mkdtemp(dir=self.folder)), free_port()
        own = {"ARC0_HOME": str(home), "ARC0_KEYS": self.keyring, "ARC0_DATABASE_URL": postgres.url if postgres else ""}
        env = os.environ | own | {"ARC0_SEARCH_MODEL": "" if has_model else "off"}
        subprocess.run([BUILT / "arc0", "project"], env=env, check=True, stdout=subprocess.DEVNULL)
        store = {"database": postgres.url if postgres else str(home / "arc0.db"), "keyring": self.keyring}
        seeding, ready = self.rig("host", {"apps": apps, "users": users} | store | more, MIMALLOC)
        seeding.wait()
        serve = [BUILT / "arc0", "serve", "--listen", f"127.0.0.1:{port}"]
        pids = [self.start(*serve, env=env, port=port, stderr=subprocess.DEVNULL).pid]
        return Server(port, pids + ([postgres.pid] if postgres else []), ready["keys"], 0, ready["adminKey"], env)

    def arc0_serve_copied(self, apps: list[Any], users: int, accounts: int, postgres: "Postgres") -> Server:
        """Makes the users in memory and copies their records in, which takes minutes where adding them would take hours."""
        server, rows = self.arc0_serve(apps, 0, postgres), self.folder / "records.tsv"
        settings = {"apps": apps, "users": users, "accounts": accounts, "keyring": self.keyring, "export": str(rows)}
        seeding, ready = self.rig("host", settings, MIMALLOC)
        seeding.kill()
        postgres.sql(f"\\copy arc0.arc0_records FROM '{rows}'")
        postgres.sql("""
            INSERT INTO arc0.arc0_lookups SELECT kind, project, unnest(lookups) AS lookup, id FROM arc0.arc0_records
            ORDER BY kind, lookup, id ON CONFLICT DO NOTHING
        """)
        postgres.settle()
        server.keys = ready["keys"]
        return server

    def bare_proxy(self) -> Server:
        process, ready = self.rig("bare-proxy", {"upstream": self.upstream}, MIMALLOC)
        return Server(ready["port"], [process.pid])

    def mcp_proxy(self, tools: int, env: dict[str, str] | None = None) -> Server:
        # Its own log filter drops its audit entries, unless the level is made to name them.
        port, level = free_port(), "info,mcp::audit=info"
        settings = f"""
            proxy = {{ name = "peer", separator = "_", listen = {{ host = "127.0.0.1", port = {port} }} }}
            auth = {{ type = "bearer", tokens = ["peer-key"] }}
            observability = {{ audit = true, log_level = "{level}" }}
            [[backends]]
            name = "shop"
            transport = "http"
            url = "{self.upstream}/mcp/{tools}"
            bearer_token = "upstream-key"
            hide_tools = ["drop_*"]
        """
        log = self.enter_context(open(self.folder / "audit.log", "a"))
        process = self.start(
            TOOLS / "bin/mcp-proxy",
            "-c",
            self.write("proxy.toml", settings),
            port=port,
            stdout=log,
            stderr=log,
            env=env or MIMALLOC,
        )
        return Server(port, [process.pid])

    def fastmcp(self, document: Path) -> Server:
        port, env = free_port(), {"FASTMCP_CHECK_FOR_UPDATES": "off", "FASTMCP_LOG_LEVEL": "ERROR"}
        command = [TOOLS / "venv/bin/python", "-B", HERE / "fastmcp_server.py", document, f"{self.upstream}/api", port]
        process = self.start(*command, port=port, stdout=subprocess.PIPE, env=env)
        return Server(port, [process.pid], seconds_to_load=first_line(process)["seconds"])

    def upstream_over_tls(self) -> tuple[str, str]:
        """Returns the upstream's address behind TLS, and the certificate to trust for it."""
        key, certificate = self.folder / "key.pem", self.folder / "certificate.pem"
        request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=upstream -addext subjectAltName=IP:127.0.0.1"
        files = ["-addext", "basicConstraints=CA:FALSE", "-keyout", str(key), "-out", str(certificate)]
        subprocess.run(request.split() + files, check=True, capture_output=True)
        server = self.nginx(f"ssl; ssl_certificate {certificate}; ssl_certificate_key {key}")
        return f"https://127.0.0.1:{server.port}", certificate.read_text()

    def nginx(self, tls: str = "") -> Server:
        port = free_port()
        temporary = "".join(
            f"{kind}_temp_path {self.folder};" for kind in ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        )
        settings = f"""
            daemon off; master_process off; pid {self.folder}/nginx.pid; events {{}}
            http {{
                access_log off; keepalive_requests 1000000000; {temporary}
                upstream api {{ server {self.upstream.removeprefix("http://")}; keepalive 64; }}
                server {{
                    listen 127.0.0.1:{port} {tls};
                    location / {{
                        proxy_pass http://api; proxy_http_version 1.1;
                        proxy_set_header Connection ""; proxy_set_header Authorization "Bearer upstream-key";
                    }}
                }}
            }}
        """
        return Server(
            port,
            [self.start("/usr/sbin/nginx", "-e", "stderr", "-c", self.write("nginx.conf", settings), port=port).pid],
        )


class Postgres:
    """With its default settings, so every commit is flushed."""

    def __init__(self, lab: Lab) -> None:
        self.programs, port, data = (
            Path(max(glob.glob("/usr/lib/postgresql/*/bin"))),
            free_port(),
            tempfile.mkdtemp(dir=lab.folder),
        )
        self.url, user = f"postgres://arc0@127.0.0.1:{port}/postgres", 65534 if os.getuid() == 0 else os.getuid()
        os.chown(data, user, -1)
        quiet: dict[str, Any] = {"user": user, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        subprocess.run(
            [self.programs / "initdb", "-D", data, "-U", "arc0", "-A", "trust", "-E", "UTF8", "--no-sync"],
            check=True,
            cwd=data,
            **quiet,
        )
        self.pid = lab.start(
            self.programs / "postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", "", **quiet
        ).pid
        while subprocess.run([self.programs / "pg_isready", "-qd", self.url]).returncode:
            time.sleep(0.05)

    def sql(self, sql: str) -> str:
        return subprocess.check_output(
            [self.programs / "psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-d", self.url, "-c", sql], text=True
        ).strip()

    def settle(self) -> None:
        self.sql("VACUUM ANALYZE")
        self.sql("CHECKPOINT")
