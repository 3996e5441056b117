"""Servers for tests, which listen on this machine alone."""

import json
import random
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

LOOPBACK = "127.0.0.1"
S3_RIGHTS = {"owner": ["Admin", "Read", "Write", "List"], "cannot-list": ["Read", "Write"]}
"""By access key."""
S3_SECRET = "test-secret"


def free_ports(count):
    """Below the ports that the system gives to clients, one of whom could take one meanwhile."""
    ports = []
    for port in random.SystemRandom().sample(range(20_000, 30_000), 100):
        with suppress(OSError), socket.create_server((LOOPBACK, port)):
            ports.append(port)
        if len(ports) == count:
            break
    return ports


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


@contextmanager
def seaweedfs(folder):
    """Runs an S3 server in `folder`, and gives the environment that leads its owner there."""
    identities = [
        {"name": key, "credentials": [{"accessKey": key, "secretKey": S3_SECRET}], "actions": may}
        for key, may in S3_RIGHTS.items()
    ]
    (folder / "s3.json").write_text(json.dumps({"identities": identities}))
    parts = ("master", "volume", "filer", "s3")
    flags = [f"-{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
    ports = dict(zip(flags, free_ports(len(flags)), strict=True))
    command = [
        *("weed", "server", f"-ip={LOOPBACK}", f"-ip.bind={LOOPBACK}", "-master.telemetry=false"),
        *("-dir=.", "-master.peers=none", "-master.volumeSizeLimitMB=64", "-volume.max=32"),
        *("-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-volume.minFreeSpace=0"),
        *("-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"),
        *(f"{flag}={port}" for flag, port in ports.items()),
    ]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as server:
        try:
            deadline = time.monotonic() + 90
            while not is_listening(ports["-s3.port"]):
                assert server.poll() is None, "SeaweedFS stopped"
                assert time.monotonic() < deadline, "SeaweedFS did not start"
                time.sleep(0.1)
            yield {
                "AWS_EC2_METADATA_DISABLED": "true",
                "AWS_ACCESS_KEY_ID": "owner",
                "AWS_SECRET_ACCESS_KEY": S3_SECRET,
                "AWS_DEFAULT_REGION": "us-east-1",
                "AWS_ENDPOINT_URL": f"http://{LOOPBACK}:{ports['-s3.port']}",
                "AWS_CONFIG_FILE": str(folder / "absent"),
                "AWS_SHARED_CREDENTIALS_FILE": str(folder / "absent"),
            }
        finally:
            server.kill()
