"""A real Ray cluster that contacts and listens on loopback alone. Run as a script, it lasts until its input closes.

What Ray 2.61 would otherwise contact, and what stops each:

- Its dashboard's process starts even with the dashboard and usage reports off. It then asks three clouds' metadata
  addresses, and reports to usage-stats.ray.io that reports are off. Here it is not started.
- Each machine finds its address by a socket towards 8.8.8.8, unless `RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER` is 0.
- A machine with a TPU asks Google's metadata address for its kind, unless it is said to have none.
"""

import os
import secrets
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from unittest import mock


class LoopbackCluster:
    def __init__(self, process):
        self.process, self.address = process, process.stdout.readline().strip()
        assert self.address.startswith("127.0.0.1:"), "the cluster did not start"

    def kill_a_machine(self):
        """The last one that is left, with its workers. The head goes last."""
        print(file=self.process.stdin, flush=True)
        assert self.process.stdout.readline() == "killed\n"


@contextmanager
def loopback_cluster(cores, modules=""):
    """A machine for each number of `cores`, the first being the head. Workers can import from the folder `modules`.

    Only this process and its children have the token to join it.
    """
    token = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
    # The folder's name is short, since Ray's sockets lie in it.
    with tempfile.TemporaryDirectory(prefix="ray") as home, mock.patch.dict(os.environ, token):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")} | {
            **token,
            "RAY_TMPDIR": home,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_memory_monitor_refresh_ms": "0",  # Other programs' memory is no reason to kill a worker.
            "RAY_health_check_period_ms": "300",  # A dead machine is noticed sooner.
            "RAY_worker_niceness": "0",  # Or any other program would starve them.
            "PYTHONPATH": str(modules),
        }
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        with subprocess.Popen(
            [sys.executable, __file__, *map(str, cores)], env=environment, cwd=home, **pipes
        ) as process:
            yield LoopbackCluster(process)


def main(cores):
    assert os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] == "0"
    from ray._private.node import Node
    from ray.cluster_utils import Cluster

    import psutil  # isort: skip  # Ray brings its own.

    assert callable(Node.start_api_server)
    Node.start_api_server = lambda *_, **__: None
    cluster = Cluster()
    options = {"node_ip_address": "127.0.0.1", "include_dashboard": False, "include_log_monitor": False}
    nodes = []

    def kill(node):
        """Ray would leave a machine's workers and agents to find out for themselves."""
        children = psutil.Process(node.all_processes["raylet"][0].process.pid).children(recursive=True)
        cluster.remove_node(node, allow_graceful=False)
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()

    try:
        for count in cores:
            nodes.append(cluster.add_node(num_cpus=count, resources={"TPU": 0}, no_monitor=True, **options))
        print(cluster.address, flush=True)
        for _ in sys.stdin:
            kill(nodes.pop())
            print("killed", flush=True)
    finally:
        while nodes:
            kill(nodes.pop())


if __name__ == "__main__":
    main(list(map(int, sys.argv[1:])))
