"""A real Slurm of one node, on loopback."""

import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

PROGRAMS = ("munged", "mungekey", "slurmctld", "slurmd", "sbatch", "scontrol", "scancel", "sinfo")
IS_INSTALLED = all(map(shutil.which, PROGRAMS))

# A requeued job waits until its credential has expired, which by default takes two minutes.
CONFIGURATION = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket,cred_expire=5
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
ReturnToService=2
NodeName={host} NodeAddr=127.0.0.1 CPUs=4 RealMemory=4000 State=UNKNOWN
PartitionName=usual Nodes=ALL Default=YES MaxTime=INFINITE State=UP
PartitionName=other Nodes=ALL MaxTime=INFINITE State=UP
"""


def wait_for(condition, seconds=240):
    """Return the first true value of a function."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return value


@dataclass
class Cluster:
    """A client. It can reach no Slurm but the one of its environment."""

    environment: dict

    def call(self, *command):
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True, timeout=60)
        assert done.returncode == 0, done.stderr
        return done

    def submit(self, script):
        """Run a script of `run`, and return the number of each stage's job."""
        return dict(re.findall(r"(\S+): job (\d+)", self.call("bash", "-c", script).stderr))

    def jobs(self, submitted):
        """Return what Slurm knows of the jobs, by stage. A task of an array is called STAGE_N."""
        stages = {number: stage for stage, number in submitted.items()}
        found = {}
        for line in self.call("scontrol", "--oneliner", "show", "job").stdout.splitlines():
            job = dict(re.findall(r"(\S+?)=(\S*)", line))
            if stage := stages.get(job.get("ArrayJobId") or job.get("JobId")):
                found[f"{stage}_{job['ArrayTaskId']}" if "ArrayTaskId" in job else stage] = job
        return found

    def finished(self, submitted):
        """Wait for the jobs to end, and return them."""

        def ended():
            jobs = self.jobs(submitted)
            return all(job["JobState"] in ("COMPLETED", "FAILED", "CANCELLED") for job in jobs.values()) and jobs

        return wait_for(ended)


def _free_ports():
    with socket.socket() as one, socket.socket() as other:
        for probe in (one, other):
            probe.bind(("127.0.0.1", 0))
        return one.getsockname()[1], other.getsockname()[1]


@contextmanager
def cluster():
    """Start Slurm, and yield its Cluster. Only root can."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm")))
        folder.chmod(0o755)  # munged wants a path that all may search, and a socket's must be short
        for name in ("state", "spool"):
            (folder / name).mkdir()
        host = socket.gethostname().partition(".")[0]
        (folder / "slurm.conf").write_text(CONFIGURATION.format(host=host, ports=_free_ports(), folder=folder))
        own = {key: value for key, value in os.environ.items() if not key.startswith(("SLURM", "SBATCH", "SCANCEL"))}
        client = Cluster(own | {"SLURM_CONF": str(folder / "slurm.conf")})

        def start(*command):
            log = stack.enter_context((folder / f"{command[0]}.log").open("wb"))
            daemon = stack.enter_context(subprocess.Popen(command, env=client.environment, stdout=log, stderr=log))
            stack.callback(daemon.terminate)

        client.call("mungekey", "--create", f"--keyfile={folder}/munge.key")
        places = (f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed"))
        start("munged", "--foreground", f"--socket={folder}/munge.socket", *places)
        wait_for((folder / "munge.socket").exists, 30)
        start("slurmctld", "-D")
        start("slurmd", "-D")
        wait_for(lambda: "idle" in client.call("sinfo", "--noheader", "--format=%t").stdout.split(), 60)
        stack.callback(client.call, "scancel", "--user=root")
        yield client
