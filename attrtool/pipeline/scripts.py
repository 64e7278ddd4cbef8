"""A plan as a script for bash or for Slurm. Everything that came from the user is quoted."""

import shlex
import sys
from collections.abc import Sequence
from importlib import resources
from pathlib import Path

from attrtool.pipeline import work
from attrtool.pipeline.graph import Plan

_SUBMIT = """\
# submit NAME JOBS_TO_WAIT_FOR [SBATCH_OPTION...] -- ATTRTOOL_ARGUMENT...    prints the job's number
submit() {
  local name=$1 after=$2 own=() number
  shift 2
  while [[ $1 != -- ]]; do own+=("$1"); shift; done
  shift
  number=$(sbatch --parsable --job-name="attrtool-$name" --output="$logs/%x-%j.log" --open-mode=append \\
    --requeue --signal=B:USR1@60 ${after:+"--dependency=afterok:$after" --kill-on-invalid-dep=yes} \\
    ${site[@]+"${site[@]}"} ${own[@]+"${own[@]}"} "$job" "${program[@]}" "$@" "${common[@]}") || return
  echo "$name: job ${number%%;*}" >&2
  echo "${number%%;*}"
}"""


def _opening(plan: Plan, purpose: str, files: dict[Path, str], folders: Sequence[Path] = ()) -> list[str]:
    lines = [
        "#!/bin/bash",
        f"# {purpose} Run it again, and only what is missing or has changed is redone.",
        "# The classes and their split are fixed below. When they change, have `attrtool run` write the script anew.",
        "set -euo pipefail",
        f"cd {shlex.quote(str(Path.cwd()))}",
        f"program=({shlex.quote(sys.executable)} -P -m attrtool)",
        f"common=({shlex.join(plan.common)})",
        "",
        f"mkdir -p -- {shlex.join(map(str, (plan.work / work.NOTES, *folders)))}",
        *(f"rm -f -- {shlex.quote(str(path))}" for path in plan.outdated),
    ]
    # With the word quoted, the shell expands nothing. No line of JSON is that bare word.
    return [*lines, *(f"cat > {shlex.quote(str(path))} << 'END'\n{text}END" for path, text in files.items()), ""]


def bash(plan: Plan) -> str:
    """Return a script that runs the stages one after another."""
    lines = _opening(plan, "Runs attrtool's stages in order.", plan.files)
    lines += ['attrtool() { "${program[@]}" "$@" "${common[@]}"; }', ""]
    return "\n".join([*lines, *(f"attrtool {shlex.join(stage.arguments)}" for stage in plan.stages), ""])


def slurm(plan: Plan, site_options: Sequence[str], gpu_options: Sequence[str]) -> str:
    """Return a script that submits a job a stage. `gpu_options` go only to the stages that gain from a GPU."""
    job, logs = (plan.work / work.NOTES / "job.sh").absolute(), (plan.work / "logs").absolute()
    wrapper = resources.files(__package__).joinpath("job.sh").read_text(encoding="utf-8")
    lines = _opening(plan, "Submits attrtool's stages to Slurm.", {**plan.files, job: wrapper}, [logs])
    lines += [
        f"job={shlex.quote(str(job))}",
        f"logs={shlex.quote(str(logs).replace('%', '%%'))}",
        f"site=({shlex.join(site_options)})",
        "",
        _SUBMIT,
        "",
    ]
    for stage in plan.stages:
        own = [
            *([f"--array=0-{stage.tasks - 1}"] if stage.tasks else []),
            *(gpu_options if stage.gains_from_gpu else []),
        ]
        after = ":".join(f"${_variable(name)}" for name in stage.after)
        lines.append(
            f'{_variable(stage.name)}=$(submit {stage.name} "{after}" {shlex.join([*own, "--", *stage.arguments])})'
        )
    return "\n".join([*lines, ""])


def _variable(stage: str) -> str:
    return stage.replace("-", "_")
